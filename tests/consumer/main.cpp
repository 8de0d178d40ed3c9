#include "xactsim/cli/program.hpp"

int main(int argc, char** argv) {
  auto registry = xactsim::strategies::Registry::built_in();
  registry.add({.name = "mine",
                .summary = "the released design under another name",
                .factory = registry.designs().front().factory,
                .switches = {{.name = "depth", .meaning = "A switch of its own.", .is_boolean = false, .max = 9}},
                .caveat = "mine is only an example"});
  return xactsim::cli::run_program(argc, argv, registry);
}
