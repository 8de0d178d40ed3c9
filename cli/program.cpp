#include "xactsim/cli/program.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <new>

#include "xactsim/app/text/resources.hpp"
#include "xactsim/app/text/words.hpp"
#include "xactsim/cli/command_list.hpp"
#include "xactsim/cli/help.hpp"
#include "xactsim/cli/parse.hpp"
#include "xactsim/cli/watching.hpp"
#include "xactsim/workload/monitor.hpp"

namespace xactsim::cli {
namespace {

ExitStatus dispatch(std::vector<std::string> words, Context& context) {
  const std::vector<Command> commands = all_commands();
  if (words.empty()) {
    context.err << program_help(commands);
    return ExitStatus::kBadInput;
  }
  if (words[0] == "--version" || words[0] == "-V") {
    context.out << "xactsim " << app::program_version() << '\n';
    return ExitStatus::kDone;
  }
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    if (words.size() == 1) {
      context.out << program_help(commands);
      return ExitStatus::kDone;
    }
    words = {words[1], "--help"};
  }
  const auto command = std::ranges::find(commands, words[0], &Command::name);
  if (command == commands.end()) {
    std::vector<std::string> names(commands.size());
    std::ranges::transform(commands, names.begin(), &Command::name);
    throw sim::InputError{app::unknown_name("command", words[0], names)};
  }
  const Arguments arguments = parse_arguments(*command, {words.begin() + 1, words.end()});
  if (arguments.has("help")) {
    context.out << command_help(*command);
    return ExitStatus::kDone;
  }
  if (std::ranges::count(command->options, memory_option().name, &Option::name) > 0) {
    memory_from(arguments).enforce(static_cast<int>(ExitStatus::kBadInput));
  }
  return command->run(arguments, context);
}

/// For one allocation that leaps past the budget. Unwinding would itself need memory.
void end_for_want_of_memory() {
  std::fputs("xactsim: out of memory; try fewer --jobs, clients or rows, or a shorter duration\n", stderr);
  std::_Exit(static_cast<int>(ExitStatus::kBadInput));
}

}  // namespace

int run_program(int argc, const char* const* argv, const strategies::Registry& registry) {
  constexpr int kInternalError = 70;  // EX_SOFTWARE
  const auto fail = [](const std::string& message, int status = static_cast<int>(ExitStatus::kBadInput)) {
    std::cerr << "xactsim: " << app::printable(message) << '\n';
    return status;
  };
  std::set_new_handler(end_for_want_of_memory);
  Context context{registry, std::cout, std::cerr, isatty(STDERR_FILENO) == 1};
  try {
    const ExitStatus status = dispatch({argv + std::min(argc, 1), argv + argc}, context);
    return std::cout.flush() ? static_cast<int>(status) : fail("cannot write to standard output");
  } catch (const sim::InputError& error) {
    return fail(error.what());
  } catch (const std::system_error& error) {
    return fail(error.what());
  } catch (const workload::Interrupted& error) {
    return fail(error.what(), static_cast<int>(ExitStatus::kInterrupted));
  } catch (const std::exception& error) {
    return fail(std::string{"internal error; please report it with the scenario: "} + error.what(), kInternalError);
  }
}

}  // namespace xactsim::cli
