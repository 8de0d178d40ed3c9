#include "xactsim/cli/command_list.hpp"
#include "xactsim/cli/drawing.hpp"

namespace xactsim::cli {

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

}  // namespace xactsim::cli
