#include <fmt/core.h>

#include <ostream>

#include "xactsim/app/live/profile_output.hpp"
#include "xactsim/app/text/text_file.hpp"
#include "xactsim/cli/command_list.hpp"
#include "xactsim/cli/options.hpp"
#include "xactsim/cli/outputs.hpp"

namespace xactsim::cli {
namespace {

ExitStatus run_calibrate(const Arguments& arguments, Context& context) {
  app::live::CalibrationOptions options{.bindir = arguments.text("bindir")};
  options.rounds = arguments.integer("rounds", options.rounds, 1, 100);
  options.on_round = round_printer(options.rounds, context);
  const std::string out = arguments.text("out", "machine.json");
  Outputs{arguments}.check_new(out);
  const app::live::MeasuredMachine machine = app::live::calibrate_machine(context.registry, options);
  app::write_file(out, app::live::profile_json(machine).pretty() + '\n');
  context.out << app::live::profile_text(machine)
              << fmt::format("Wrote {0}. Use it with --set machine.profile={0}\n", out);
  return ExitStatus::kDone;
}

}  // namespace

Command calibrate_command() {
  return {
      .name = "calibrate",
      .summary = "measure this machine and write its profile",
      .description =
          "Times cache-line transfers, atomics, wake-ups, page reads and fsync, then single statements on a throw-away "
          "PostgreSQL with one client. Takes about a minute; keep the machine otherwise idle.",
      .options = {{"out", "FILE", "where to write (default: machine.json)", 'o'},
                  force_option(),
                  bindir_option(),
                  {"rounds", "N", "rounds of all the probes (default: 7)"}},
      .examples = {"xactsim calibrate --out this-machine.json"},
      .run = run_calibrate};
}

}  // namespace xactsim::cli
