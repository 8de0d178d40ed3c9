#include "xactsim/cli/help.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "xactsim/app/text/resources.hpp"
#include "xactsim/app/text/table.hpp"
#include "xactsim/app/text/words.hpp"

namespace xactsim::cli {
namespace {

constexpr std::string_view kAbout = "simulate contention in PostgreSQL's transaction machinery";
constexpr std::string_view kScenarioHelp =
    "SCENARIO is a JSON file, a saved result, or the name of a built-in; `xactsim list` shows those. Results go to "
    "standard output, and progress and warnings to standard error.";
constexpr std::string_view kStatusHelp = "0 done, 1 a check that was asked for failed, 2 bad input or usage.";

std::string option_form(const Option& option) {
  return fmt::format("{}--{}{}{}", option.letter == 0 ? "" : fmt::format("-{}, ", option.letter), option.name,
                     option.value.empty() ? "" : " ", option.value);
}

std::string roff(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if ((escaped.empty() || escaped.back() == '\n') && c == '.') {
      escaped += "\\&";
    }
    escaped += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\'' ? "\\(aq" : c == '`' ? "\\(ga" : std::string{c};
  }
  return escaped;
}

std::string completion_case(const Command& command) {
  std::string options = "--help";
  std::string values;
  for (const Option& option : command.options) {
    options += " --" + option.name;
    if (!option.value.empty()) {
      values += fmt::format("        --{}) words='{}' ;;\n", option.name,
                            fmt::join(sim::split(has_choices(option) ? option.value : "", '|'), " "));
    }
  }
  const bool takes_scenario = !command.operands.empty() && command.operands[0].find("SCENARIO") != std::string::npos;
  return fmt::format(
      "    {})\n      case $previous in\n{}        *) if [[ $word == -* ]]; then words='{}';{} fi ;;\n      esac ;;\n",
      command.name, values, options, takes_scenario ? " else words=$(\"$1\" list --names);" : "");
}

}  // namespace

bool has_choices(const Option& option) {
  return option.value.find('|') != std::string::npos && option.value == sim::lower_case(option.value);
}

std::string usage_line(const Command& command) {
  std::string line = "xactsim " + command.name;
  for (const std::string& operand : command.operands) {
    line += " " + operand;
  }
  return command.options.empty() ? line : line + " [OPTION]...";
}

std::string program_help(const std::vector<Command>& commands) {
  std::vector<app::Row> rows(commands.size());
  std::ranges::transform(commands, rows.begin(), [](const Command& command) {
    return app::Row{command.name, command.summary};
  });
  return fmt::format(R"(xactsim: {}

usage: xactsim COMMAND [ARGUMENT]...
       xactsim COMMAND --help
       xactsim --version

Commands:
{}
{}
Examples:
  xactsim list
  xactsim init my-study && xactsim run my-study/scenario.json
  xactsim sweep my-study/scenario.json --out curves && xactsim plot curves
  xactsim bench -c 64 -T 1 -b select-only

Exit status: {}
)",
                     kAbout, app::text_table(rows, "  "), app::wrapped(kScenarioHelp, "", ""), kStatusHelp);
}

std::string command_help(const Command& command) {
  constexpr std::size_t kHelpColumn = 30;
  std::string text = fmt::format("xactsim {}: {}\n\nusage: {}\n", command.name, command.summary, usage_line(command));
  text += command.description.empty() ? "" : "\n" + app::wrapped(command.description, "", "");
  text += command.options.empty() ? "" : "\nOptions:\n";
  for (const Option& option : command.options) {
    text += app::wrapped(option.help, fmt::format("  {:<{}}  ", option_form(option), kHelpColumn - 4),
                         std::string(kHelpColumn, ' '));
  }
  return command.examples.empty() ? text
                                  : fmt::format("{}\nExamples:\n  {}\n", text, fmt::join(command.examples, "\n  "));
}

std::string manual_page(const std::vector<Command>& commands) {
  std::string page = fmt::format(
      ".TH XACTSIM 1 \"\" \"xactsim {}\"\n.SH NAME\nxactsim \\- {}\n.SH SYNOPSIS\n.B xactsim\n.I COMMAND\n"
      ".RI [ ARGUMENT ]...\n.SH DESCRIPTION\n{}\n.SH COMMANDS\n",
      app::program_version(), roff(kAbout), roff(kScenarioHelp));
  for (const Command& command : commands) {
    page += fmt::format(".SS {}\n.I {}\n.PP\n{}\n", roff(usage_line(command)), roff(command.summary),
                        roff(command.description));
    for (const Option& option : command.options) {
      page += fmt::format(".TP\n.B {}\n{}\n", roff(option_form(option)), roff(option.help));
    }
    for (const std::string& example : command.examples) {
      page += fmt::format(".PP\n.EX\n$ {}\n.EE\n", roff(example));
    }
  }
  return fmt::format(
      "{}.SH EXIT STATUS\n{}\n.SH ENVIRONMENT\n.TP\n.B XACTSIM_PYTHON\nThe Python, with matplotlib, that draws plots "
      "and "
      "reports.\n.SH SEE ALSO\n.BR pgbench (1),\nand the pages installed under share/doc/xactsim.\n",
      page, kStatusHelp);
}

std::string bash_completion(const std::vector<Command>& commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += command.name + " ";
    cases += completion_case(command);
  }
  return fmt::format(R"bash(# bash completion for xactsim
_xactsim() {{
  local word=$2 previous=$3 words=''
  ((COMP_CWORD == 1)) && words='{}--help --version'
  ((COMP_CWORD > 1)) && case ${{COMP_WORDS[1]}} in
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _xactsim xactsim
)bash",
                     names, cases);
}

}  // namespace xactsim::cli
