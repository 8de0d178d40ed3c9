#include <ostream>

#include "xactsim/cli/commands/commands.hpp"
#include "xactsim/cli/report/drawing.hpp"
#include "xactsim/cli/study/folder.hpp"
#include "xactsim/cli/text/words.hpp"

namespace xactsim::cli {
namespace {

/// The first of `extensions` is the default.
ExitStatus draw_results(const std::string& kind, const std::vector<std::string>& extensions, const Arguments& arguments,
                        Context& context) {
  const std::filesystem::path input = arguments.operands[0];
  const std::filesystem::path beside = is_directory(input)
                                           ? input / (kind + extensions[0])
                                           : std::filesystem::path{input}.replace_extension(extensions[0]);
  const std::filesystem::path output = arguments.text("out", beside);
  if (!match_name(output.extension().string(), extensions)) {
    throw sim::InputError{{"--out " + output.string(), 0},
                          unknown_name("file type", output.extension().string(), extensions)};
  }
  std::vector<std::string> warnings;
  const std::vector<Json> results = read_results(input, &warnings);
  print_warnings(warnings, context);
  draw(results, {kind, output, arguments.text("group"), arguments.text("x")});
  context.out << output.string() << '\n';
  return ExitStatus::kDone;
}

std::vector<Option> drawing_options(std::string output_help) {
  return {{"out", "FILE", std::move(output_help)},
          {"group", "NAME", "the group whose TPS to draw"},
          {"x", "KEY", "the varied key to put along x, or time_s"}};
}

}  // namespace

Command plot_command() {
  return {.name = "plot",
          .operands = {"DIR"},
          .summary = "draw a sweep's curves or a run's timeline",
          .description =
              "DIR is what `sweep --out` or `run --out` wrote; a JSON or JSONL file of results will do too. Published "
              "points are laid over the curves, and intervals from --seeds are drawn as bands.",
          .options = drawing_options("a .png, .svg or .pdf file (default: DIR/plot.png)"),
          .examples = {"xactsim plot cliff --out cliff.svg"},
          .run = [](const Arguments& arguments, Context& context) {
            return draw_results("plot", {".png", ".svg", ".pdf"}, arguments, context);
          }};
}

Command report_command() {
  return {.name = "report",
          .operands = {"DIR"},
          .summary = "write a run or a sweep up as one HTML file",
          .description =
              "The file opens offline. It has the findings, curves, a heat map if two keys were varied, the timeline, "
              "wait events, the profile, any published points, and the assumptions.",
          .options = drawing_options("an .html file (default: DIR/report.html)"),
          .examples = {"xactsim report cliff --out cliff.html"},
          .run = [](const Arguments& arguments, Context& context) {
            return draw_results("report", {".html", ".htm"}, arguments, context);
          }};
}

}  // namespace xactsim::cli
