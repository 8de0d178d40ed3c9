#include "xactsim/cli/single_run.hpp"

#include <fmt/format.h>

#include <ostream>

#include "xactsim/app/answers/fail_if.hpp"
#include "xactsim/app/answers/sensitivity_output.hpp"
#include "xactsim/app/report/diagnosis_output.hpp"
#include "xactsim/app/report/result_text.hpp"
#include "xactsim/app/report/trace.hpp"
#include "xactsim/app/scenario/fields.hpp"
#include "xactsim/app/scenario/files.hpp"
#include "xactsim/app/study/folder.hpp"
#include "xactsim/app/text/text_file.hpp"
#include "xactsim/cli/options.hpp"
#include "xactsim/cli/outputs.hpp"
#include "xactsim/cli/watching.hpp"

namespace xactsim::cli {
namespace {

std::optional<workload::TraceWindow> trace_window(const Arguments& arguments, const workload::Experiment& experiment) {
  if (!arguments.has("trace")) {
    if (arguments.has("trace-from") || arguments.has("trace-for")) {
      throw sim::InputError{"--trace-from and --trace-for need --trace FILE"};
    }
    return std::nullopt;
  }
  workload::TraceWindow window;
  if (arguments.has("trace-from")) {
    window.from = app::as_duration(arguments.value("trace-from"));
  }
  if (arguments.has("trace-for")) {
    window.length = app::as_duration(arguments.value("trace-for"));
  }
  if (experiment.duration && window.from >= *experiment.duration) {
    arguments.value("trace-from").fail("the run ends before then, at " + app::duration_text(*experiment.duration));
  }
  return window;
}

std::string run_text(const app::Json& result, const app::Diagnosis& diagnosis,
                     const std::optional<app::Sensitivity>& sensitivity, const Arguments& arguments) {
  std::string text = app::verdict_text(diagnosis);
  if (!diagnosis.observed.empty()) {
    text += "\n" + app::observed_text(diagnosis.observed);
  }
  text += "\n" + app::result_text(result);
  if (arguments.has("report-per-command")) {
    text += app::statements_text(result);
  }
  if (sensitivity) {
    text += "\n" + app::sensitivity_text(*sensitivity);
  }
  return text;
}

/// The files of one run. An interrupted run replaces none that are there.
class RunFiles {
 public:
  RunFiles(const Arguments& arguments, const app::Scenario& scenario) : trace_{arguments.text("trace")} {
    const Outputs outputs{arguments, scenario.files->paths_read()};
    if (arguments.has("out")) {
      result_ = partial_result_ = app::run_result_file(arguments.text("out"));
      outputs.check_own(result_, OwnFile::result);
      if (exists(result_)) {
        outputs.check_own(partial_result_.replace_extension("partial.json"), OwnFile::result);
      }
    }
    if (!trace_.empty()) {
      outputs.check_named(trace_);
      if (!result_.empty() && weakly_canonical(absolute(trace_)) == weakly_canonical(absolute(result_))) {
        arguments.value("trace").fail("--out writes the result there; name another file");
      }
    }
  }

  void write(const app::Json& result, const workload::Result& run, Context& context) const {
    if (!result_.empty()) {
      app::write_file(run.partial ? partial_result_ : result_, result.pretty() + "\n");
    }
    if (run.partial && partial_result_ != result_) {
      print_warnings({fmt::format("kept {}; the partial result is in {}", result_.string(), partial_result_.string())},
                     context);
    }
    if (run.partial && !trace_.empty() && exists(trace_)) {
      print_warnings({fmt::format("kept {}, and wrote no trace of the partial run", trace_.string())}, context);
    } else if (!trace_.empty()) {
      app::write_file(trace_, app::trace_json(run));
    }
  }

 private:
  std::filesystem::path result_;
  std::filesystem::path partial_result_;
  std::filesystem::path trace_;
};

}  // namespace

std::vector<Option> run_options() {
  std::vector<Option> options{set_option(),
                              {"format", "text|json", "how to print the result (default: text)"},
                              {"out", "DIR", "also write DIR/result.json, for plot, report and compare"},
                              {"sensitivity", "", "halve and double each unmeasured cost, and say what changes"},
                              {"trace", "FILE", "write a window of statements, lock waits and I/O that Perfetto opens"},
                              {"trace-from", "TIME", "where in the measured time that window starts (default: 0)"},
                              {"trace-for", "TIME", "its length (default: 10ms)"}};
  for (Option& option : measuring_options()) {
    options.push_back(std::move(option));
  }
  return options;
}

ExitStatus run_and_print(app::Scenario scenario, const Arguments& arguments, Context& context) {
  app::check_conditions(arguments.all("fail-if"));
  const RunFiles files{arguments, scenario};
  scenario.experiment.trace = trace_window(arguments, scenario.experiment);
  app::Watch watch{start_watching(arguments, context)};
  scenario.watch = &watch;
  app::MeasuredRun run = app::measure_seeds(scenario, repeats_from(arguments), jobs_from(arguments));
  std::optional<app::Sensitivity> sensitivity;
  try {
    if (arguments.has("sensitivity")) {
      sensitivity = app::measure_sensitivity(scenario, jobs_from(arguments));
    }
  } catch (const workload::Interrupted&) {
    run.first.partial = true;
  }
  watch.clear();
  app::Json result = app::measured_json(scenario, run);
  if (sensitivity) {
    result.set("sensitivity", app::sensitivity_json(*sensitivity));
  }

  print_warnings(scenario.warnings, context);
  print_warnings(run.first.warnings, context);
  context.out << (wants_json(arguments) ? result.pretty() + "\n"
                                        : run_text(result, run.diagnosis, sensitivity, arguments));
  files.write(result, run.first, context);
  if (run.first.partial) {
    return ExitStatus::kInterrupted;
  }
  return report_met_conditions(arguments, result, context) ? ExitStatus::kCheckFailed : ExitStatus::kDone;
}

}  // namespace xactsim::cli
