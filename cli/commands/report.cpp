#include "xactsim/cli/command_list.hpp"
#include "xactsim/cli/drawing.hpp"
#include "xactsim/cli/options.hpp"
#include "xactsim/cli/watching.hpp"

namespace xactsim::cli {

Command report_command() {
  std::vector<Option> options = drawing_options("an .html file (default: DIR/report.html)");
  options.push_back({"advice", "auto|on|off", "try fixes, and name the best; auto does for a short, unhealthy run"});
  options.push_back(jobs_option());
  options.push_back(memory_option());
  return {.name = "report",
          .operands = {"DIR"},
          .summary = "write a run or a sweep up as one HTML file",
          .description =
              "The file opens offline, with the harm, the cause and the best fix at its top. It has the findings, "
              "curves, a heat map if two keys were varied, the timeline, "
              "wait events, the profile, any published points, and the assumptions.",
          .options = options,
          .examples = {"xactsim report cliff --out cliff.html"},
          .run = [](const Arguments& arguments, Context& context) {
            return draw_results("report", {".html", ".htm"}, arguments, context);
          }};
}

}  // namespace xactsim::cli
