#include "xactsim/cli/command_list.hpp"
#include "xactsim/cli/drawing.hpp"

namespace xactsim::cli {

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
