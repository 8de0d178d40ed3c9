#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "xactsim/sql/plan/planner.hpp"
#include "xactsim/sql/routine/routines.hpp"

namespace xactsim::pgsql {
namespace {

constexpr std::size_t kMaxPastedCommands = 4096;

SourceText with_text(const SourceText& source, std::string text) { return {source.file, std::move(text), source.line}; }

/// Parses a command in which a parameter can't stand for some variable, with a number or a name in its place.
std::optional<std::vector<ParsedStatement>> parse_with_samples(const Command& command) {
  constexpr std::size_t kMaxUsesMixed = 6;
  const std::size_t trials = std::size_t{1} << std::min(command.uses.size(), kMaxUsesMixed);
  for (std::size_t trial = 0; trial < trials; ++trial) {
    std::size_t use = 0;
    const auto sample = [&](const VariableUse&) { return ((trial >> (use++ % kMaxUsesMixed)) & 1) != 0 ? "x" : "1"; };
    try {
      return parse_sql(with_text(command.source, replace_variables(command.source.text, command.uses, sample)));
    } catch (const sim::InputError&) {
      continue;
    }
  }
  return std::nullopt;
}

/// Until its variables are pasted in, little can be told of a command.
void defer(Command& command, Command::Paste paste, const std::vector<ParsedStatement>& statements) {
  command.paste = paste;
  command.statements.clear();
  command.traits = {.may_write = true, .may_hold_state = true, .may_sleep = true, .exposure = Exposure::unknown()};
  for (const ParsedStatement& parsed : statements) {
    std::vector<std::string>& names = command.traits.columns.emplace_back();
    for (const Node& target : parsed.node[parsed.node.is("SelectStmt") ? "targetList" : "returningList"]) {
      names.push_back(column_name(target));
    }
  }
}

void plan_command(Program& program, Command& command, const std::vector<ParsedStatement>& statements) {
  Context context{.program = program, .parts = command.parts, .file = command.source.file};
  context.returned = &command.returned;
  try {
    for (const ParsedStatement& parsed : statements) {
      command.statements.push_back(&plan_statement(context, parsed));
      command.traits.columns.push_back(result_columns(*command.statements.back()));
    }
  } catch (const NeedsPastedNames&) {
    if (std::ranges::none_of(command.uses, [](const VariableUse& use) { return use.in_name || use.in_string; })) {
      refuse(command.source.file, command.source.line,
             "a variable is part of a name in a function or PREPARE that this statement runs, which is not modelled");
    }
    defer(command, Command::Paste::kNames, statements);
    return;
  }
  command.layout = context.layout;
  command.traits.may_write = context.effects.writes;
  command.traits.may_hold_state = context.effects.holds_state;
  command.traits.may_sleep = context.effects.sleeps;
  command.traits.exposure = std::move(context.effects.exposure);
}

}  // namespace

void compile_command(Program& program, Command& command, const VariableLookup& variables) {
  refuse_marks(command.source);
  command.uses = find_variables(command.source.text, variables);
  for (const VariableUse& use : command.uses) {
    program.variable_slots.insert(use.slot);
  }
  std::vector<ParsedStatement> statements;
  try {
    statements =
        parse_sql(with_text(command.source, replace_variables(command.source.text, command.uses, placeholder_for)));
  } catch (const sim::InputError& error) {
    if (const auto sampled = command.uses.empty() ? std::nullopt : parse_with_samples(command)) {
      defer(command, Command::Paste::kAll, *sampled);
      return;
    }
    const std::optional<std::string> undefined = undefined_variable(command.source.text, variables);
    if (undefined && error.message().ends_with("\":\"")) {
      throw sim::InputError{
          error.where(), fmt::format("variable :{} is not defined; \\set it, or give it as a parameter", *undefined)};
    }
    throw sim::InputError{error.where(), restore_variables(error.message(), command.uses)};
  }
  plan_command(program, command, statements);
}

std::shared_ptr<const Command> pasted_command(Program& program, const Command& command, std::span<const Datum> values,
                                              Protocol protocol) {
  // Text is pasted wherever it stands as code, since it may be a name, a quoted literal or a whole clause.
  const auto is_code = [&](const VariableUse& use) {
    return values[use.slot].type() == Datum::Type::text && protocol == Protocol::kSimple && !use.in_string &&
           !use.in_name;
  };
  const bool has_code = std::ranges::any_of(command.uses, is_code);
  if (!has_code && command.paste == Command::Paste::kNone) {
    return nullptr;
  }
  const auto spelling = [&](const VariableUse& use) {
    const bool is_pasted =
        has_code ? is_code(use) : command.paste == Command::Paste::kAll || use.in_name || use.in_string;
    const Datum& value = values[use.slot];
    return !is_pasted ? ":" + use.name : value.is_null() ? "NULL" : to_text(value);
  };
  std::string text = replace_variables(command.source.text, command.uses, spelling);
  const std::string key = fmt::format("{} {} {}", command.source.file, command.source.line, text);
  if (const auto found = program.pasted_commands.find(key); found != program.pasted_commands.end()) {
    return found->second;
  }
  const auto pasted = std::make_shared<Command>();
  pasted->source = with_text(command.source, std::move(text));
  compile_command(program, *pasted, [&](std::string_view name) -> std::optional<std::size_t> {
    const auto use = std::ranges::find_if(
        command.uses, [&](const VariableUse& each) { return each.name == name && spelling(each) == ":" + each.name; });
    return use == command.uses.end() || is_code(*use) ? std::nullopt : std::optional{use->slot};
  });
  if (program.pasted_commands.size() >= kMaxPastedCommands) {
    program.pasted_commands.clear();
  }
  return program.pasted_commands[key] = pasted;
}

}  // namespace xactsim::pgsql
