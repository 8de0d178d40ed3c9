#include "xactsim/cli/command_list.hpp"
#include "xactsim/cli/drawing.hpp"

namespace xactsim::cli {

Command plot_command() {
  std::vector<Option> options = drawing_options("a .png, .svg or .pdf file (default: DIR/plot.png)");
  options.push_back({"heatmap", "", "draw two keys as the columns and rows of a heat map, in place of curves"});
  return {.name = "plot",
          .operands = {"DIR"},
          .summary = "draw a sweep's curves or a run's timeline",
          .description =
              "DIR is what `sweep --out` or `run --out` wrote; a JSON or JSONL file of results will do too. Published "
              "points are laid over the curves, 95% intervals are drawn as bands, and a point that is unsteady or "
              "inconclusive is marked.",
          .options = options,
          .examples = {"xactsim plot cliff --out cliff.svg",
                       "xactsim plot cliff --ratio-to strategy.subtrans=always-set --log-y"},
          .run = [](const Arguments& arguments, Context& context) {
            return draw_results("plot", {".png", ".svg", ".pdf"}, arguments, context);
          }};
}

}  // namespace xactsim::cli
