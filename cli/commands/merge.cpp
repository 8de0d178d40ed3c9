#include <fmt/core.h>

#include <ostream>

#include "xactsim/app/report/sweep_output.hpp"
#include "xactsim/app/study/folder.hpp"
#include "xactsim/app/text/words.hpp"
#include "xactsim/cli/command_list.hpp"
#include "xactsim/cli/options.hpp"
#include "xactsim/cli/outputs.hpp"

namespace xactsim::cli {
namespace {

ExitStatus merge_folders(const Arguments& arguments, Context& context) {
  std::vector<app::SweepFolder> folders;
  for (const std::string& path : arguments.operands) {
    folders.push_back(app::SweepFolder::open(path));
    folders.back().require_same(folders.front().manifest());
  }
  std::optional<app::SweepFolder> merged;
  if (arguments.has("out")) {
    Outputs{arguments}.prepare_sweep_folder(arguments.text("out"), true);
    merged = app::SweepFolder::create(arguments.text("out"), folders.front().manifest());
    folders.push_back(*merged);
  }
  const app::SweepPlan& plan = folders.front().plan();
  app::SweepOutput output{arguments.text("format", "text"), context.out};
  for (std::size_t index = 0; index < plan.size(); ++index) {
    std::optional<app::Json> result;
    for (auto folder = folders.begin(); !result && folder != folders.end(); ++folder) {
      result = folder->load(index);
    }
    if (!result) {
      context.err << "xactsim: missing point: " << app::printable(plan.label_at(index)) << '\n';
      continue;
    }
    output.add(*result);
    if (merged) {
      merged->store(index, *result);
    }
  }
  output.finish();
  if (merged && output.size() > 0) {
    merged->store_table(output.csv(), output.size());
  }
  if (output.size() < plan.size()) {
    context.err << fmt::format("xactsim: {} of {} points are missing; the same sweep command runs only those\n",
                               plan.size() - output.size(), plan.size());
    return ExitStatus::kCheckFailed;
  }
  return ExitStatus::kDone;
}

}  // namespace

Command merge_command() {
  return {.name = "merge",
          .operands = {"DIR..."},
          .summary = "join the shards of a sweep",
          .description =
              "Prints the same bytes as one process would have. It refuses folders of different sweeps, names each "
              "missing point, and exits with 1 if there is one.",
          .options = {sweep_format_option(), {"out", "DIR", "gather the points in DIR"}, force_option()},
          .examples = {"xactsim merge shard-1 shard-2 --out all", "xactsim merge all --format jsonl"},
          .run = merge_folders};
}

}  // namespace xactsim::cli
