#include "xactsim/cli/drawing.hpp"

#include <ostream>

#include "xactsim/app/answers/advice_output.hpp"
#include "xactsim/app/report/drawing.hpp"
#include "xactsim/app/study/folder.hpp"
#include "xactsim/app/text/temporary_folder.hpp"
#include "xactsim/app/text/text_file.hpp"
#include "xactsim/app/text/words.hpp"
#include "xactsim/cli/options.hpp"
#include "xactsim/cli/outputs.hpp"

namespace xactsim::cli {
namespace {

/// Advice takes some thirty runs, so it is only sought unasked where a run takes about a second.
constexpr double kMostEventsToAdviseOn = 3e6;

/// Empty if no advice was sought.
std::string best_fix(const Arguments& arguments, const app::Json& only_result, Context& context) {
  const std::string wish = arguments.text("advice", "auto");
  if (wish == "on" && only_result.is_null()) {
    throw sim::InputError{"--advice on takes one run, not a sweep; run the point that you want advice on"};
  }
  if (wish == "off" || only_result.is_null()) {
    return "";
  }
  if (wish == "auto" && (only_result["verdict"] != app::Json{"unhealthy"} || !only_result["events"].is_number() ||
                         only_result["events"].as_number() > kMostEventsToAdviseOn)) {
    return "";
  }
  try {
    const app::TemporaryFolder folder{std::filesystem::temp_directory_path()};
    app::write_file(folder.path() / "result.json", only_result.dump());
    const app::Scenario scenario = app::load_scenario(folder.path() / "result.json", {}, context.registry);
    return app::best_fix_text(app::advise(scenario, {.jobs = jobs_from(arguments)}));
  } catch (const sim::InputError& error) {
    print_warnings({std::string{"no fix was tried: "} + error.what()}, context);
    return "";
  }
}

}  // namespace

std::vector<Option> drawing_options(std::string output_help) {
  return {{"out", "FILE", std::move(output_help)},
          {"group", "NAME", "the group whose TPS to draw"},
          {"x", "KEY", "the varied key to put along x, or time_s"},
          {"y", "PATH", "draw this in place of TPS: p99, mean, or a path into a result; once for each panel"},
          {"ratio-to", "KEY=VALUE", "divide each figure by that of the point where a varied key has this value"},
          {"facet", "KEY", "give each value of a varied key a panel; by default a third key's, unless KEY is none"},
          {"log-y", "", "make the y axis, or a heat map's colours, logarithmic"},
          {"title", "TEXT", "the title, in place of the scenario's"},
          force_option()};
}

ExitStatus draw_results(const std::string& kind, const std::vector<std::string>& extensions, const Arguments& arguments,
                        Context& context) {
  const std::filesystem::path input = arguments.operands[0];
  const std::filesystem::path beside = is_directory(input)
                                           ? input / (kind + extensions[0])
                                           : std::filesystem::path{input}.replace_extension(extensions[0]);
  const std::filesystem::path output = arguments.text("out", beside);
  if (!app::match_name(output.extension().string(), extensions)) {
    throw sim::InputError{{"--out " + output.string(), 0},
                          app::unknown_name("file type", output.extension().string(), extensions)};
  }
  const Outputs outputs{arguments, {input}};
  if (arguments.has("out")) {
    outputs.check_named(output);
  } else {
    outputs.check_own(output, kind == "report" ? OwnFile::report : OwnFile::plot);
  }

  app::Json only_result;
  const auto produce = [&](const auto& take) {
    std::vector<std::string> warnings;
    std::size_t count = 0;
    const auto note = [&](const app::Json& result) {
      only_result = ++count == 1 ? result : app::Json{};
      take(result);
    };
    app::for_each_result(input, note, &warnings);
    print_warnings(warnings, context);
  };
  app::draw_each(produce,
                 {.kind = kind,
                  .output = output,
                  .group = arguments.text("group"),
                  .x = arguments.text("x"),
                  .y = arguments.all("y"),
                  .title = arguments.text("title"),
                  .best_fix = [&] { return kind == "report" ? best_fix(arguments, only_result, context) : ""; },
                  .ratio_to = arguments.text("ratio-to"),
                  .facets = arguments.all("facet"),
                  .heatmap = arguments.has("heatmap"),
                  .log_y = arguments.has("log-y")});
  context.out << output.string() << '\n';
  return ExitStatus::kDone;
}

}  // namespace xactsim::cli
