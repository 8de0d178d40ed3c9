#include "xactsim/cli/program.hpp"

int main(int argc, char** argv) {
  return xactsim::cli::run_program(argc, argv, xactsim::strategies::Registry::built_in());
}
