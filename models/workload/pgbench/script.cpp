#include "xactsim/workload/pgbench/script.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "xactsim/sim/error.hpp"
#include "xactsim/sim/strings.hpp"
#include "xactsim/workload/pgbench/characters.hpp"
#include "xactsim/workload/pgbench/split.hpp"

namespace xactsim::workload::pgbench {
namespace {

/// Removes the first word from `text` and returns it.
std::string_view take_word(std::string_view& text) {
  const std::string_view word = leading(text, [](char c) { return !is_space(c); });
  text = trimmed(text.substr(word.size()));
  return word;
}

/// An \if, \repeat or \try whose end is still to come.
struct OpenBlock {
  std::string name;
  int line = 1;
  std::optional<std::size_t> test;  ///< The instruction that skips this branch or loop; none after \else.
                                    ///< For \try, the first that it guards; none after \catch.
  std::vector<std::size_t> exits;   ///< The jumps from the ends of earlier branches.
};

class ScriptParser {
 public:
  ScriptParser(const std::string& file, VariableNames& names) : script_{.file = file}, names_{names} {}

  Script parse(std::string_view text) {
    for (Piece& piece : split_script(script_.file, text)) {
      line_ = piece.line;
      if (piece.is_meta) {
        add_meta_command(piece.text);
      } else {
        emit(Opcode::kSql, script_.commands.size());
        script_.commands.push_back({.line = line_, .text = std::move(piece.text)});
      }
      follows_sql_ = !piece.is_meta;
    }
    if (!blocks_.empty()) {
      line_ = blocks_.back().line;
      fail(fmt::format("\\{0} without a matching \\end{0}", blocks_.back().name));
    }
    if (script_.instructions.empty()) {
      fail("the script is empty: it has no command");
    }
    return std::move(script_);
  }

 private:
  [[noreturn]] void fail(const std::string& message) const {
    throw sim::InputError{sim::SourceLocation{script_.file, line_}, message};
  }

  std::size_t emit(Opcode opcode, std::size_t operand = 0, Expression expression = {}) {
    script_.instructions.push_back({opcode, line_, operand, std::move(expression)});
    return script_.instructions.size() - 1;
  }

  void point_here(std::size_t jump) { script_.instructions[jump].operand = script_.instructions.size(); }

  Expression expression(std::string_view text) {
    try {
      return parse_expression(text, names_);
    } catch (const ExpressionError& error) {
      fail(error.what());
    }
  }

  void add_meta_command(std::string_view rest) {
    const std::string name = lower_case(take_word(rest));
    if (name == "set") {
      add_set(rest);
    } else if (name == "sleep") {
      add_sleep(rest);
    } else if (name == "gset" || name == "aset") {
      add_capture(name, rest);
    } else if (name == "if" || name == "repeat") {
      open_block(name, emit(name == "repeat" ? Opcode::kRepeat : Opcode::kJumpUnless, 0, expression(rest)));
    } else if (name == "catch") {
      add_handler(name, rest);
    } else if (name == "elif") {
      OpenBlock& block = end_branch(name);
      block.test = emit(Opcode::kJumpUnless, 0, expression(rest));
    } else if (name == "shell" || name == "setshell") {
      fail(
          fmt::format("\\{} is refused: xactsim never runs a script's shell commands; use \\set or a parameter", name));
    } else {
      add_bare_command(name);
      if (!rest.empty()) {
        fail(fmt::format("\\{} takes no argument, but has \"{}\"", name, rest));
      }
    }
  }

  void add_bare_command(const std::string& name) {
    if (name == "else") {
      end_branch(name);
    } else if (name == "try") {
      open_block(name, script_.instructions.size());
    } else if (name == "endif" || name == "endrepeat" || name == "endtry") {
      close_block(name);
    } else if (name == "startpipeline") {
      emit(Opcode::kStartPipeline);
    } else if (name == "syncpipeline") {
      emit(Opcode::kSyncPipeline);
    } else if (name == "endpipeline") {
      emit(Opcode::kEndPipeline);
    } else if (name == "setrandom") {
      fail("\\setrandom left pgbench in 9.6: write \\set NAME random(LOW, HIGH)");
    } else {
      fail(fmt::format("\\{} is not a pgbench meta-command", name));
    }
  }

  void add_set(std::string_view rest) {
    const std::string_view name = take_word(rest);
    if (!is_name(name) || rest.empty()) {
      fail("\\set takes a variable's name, without a colon, and then an expression");
    }
    emit(Opcode::kSet, names_.define(name), expression(rest));
  }

  void add_sleep(std::string_view rest) {
    const std::string_view amount = rest.starts_with(':') ? take_word(rest) : leading(rest, is_digit);
    const std::string unit = lower_case(amount.starts_with(':') ? rest : trimmed(rest.substr(amount.size())));
    if (amount.empty() || (!unit.empty() && unit != "us" && unit != "ms" && unit != "s")) {
      fail("\\sleep takes a whole number or a :variable, and then us, ms or s");
    }
    emit(Opcode::kSleep, unit == "us" ? 1 : (unit == "ms" ? 1'000 : 1'000'000), expression(amount));
  }

  void add_capture(const std::string& name, std::string_view prefix) {
    if (!follows_sql_) {
      fail(fmt::format("\\{} must follow a SQL command", name));
    }
    if (!prefix.empty() && !is_name(prefix)) {
      fail(fmt::format("\\{} takes only a prefix for the variables' names, not \"{}\"", name, prefix));
    }
    script_.commands.back().capture = Capture{name == "aset", std::string{prefix}};
  }

  void open_block(const std::string& name, std::size_t test) {
    if (blocks_.size() == kMaxBlockDepth) {
      fail(fmt::format("\\if and \\repeat nest more than {} deep", kMaxBlockDepth));
    }
    blocks_.push_back({name, line_, test, {}});
  }

  OpenBlock& innermost(const std::string& command) {
    const std::string wanted = command.starts_with("end") ? command.substr(3) : command == "catch" ? "try" : "if";
    if (blocks_.empty() || blocks_.back().name != wanted) {
      fail(fmt::format("\\{} without a matching \\{}", command, wanted));
    }
    return blocks_.back();
  }

  void add_handler(const std::string& command, std::string_view sqlstates) {
    constexpr std::size_t kSqlstateLength = 5;
    OpenBlock& block = innermost(command);
    if (!block.test) {
      fail("a \\try has only one \\catch; list all of its SQLSTATEs there");
    }
    block.exits.push_back(emit(Opcode::kJump));
    ErrorHandler handler{block.line,
                         *block.test,
                         script_.instructions.size(),
                         static_cast<std::size_t>(std::ranges::count(blocks_, "repeat", &OpenBlock::name)),
                         {}};
    while (!sqlstates.empty()) {
      const std::string& code = handler.sqlstates.emplace_back(sim::upper_case(take_word(sqlstates)));
      if (code.size() != kSqlstateLength || !std::ranges::all_of(code, continues_name)) {
        fail(fmt::format("\\catch takes SQLSTATEs of five characters between spaces, such as 55P03 57014, not \"{}\"",
                         code));
      }
    }
    script_.handlers.push_back(std::move(handler));
    block.test.reset();
  }

  OpenBlock& end_branch(const std::string& command) {
    OpenBlock& block = innermost(command);
    if (!block.test) {
      fail(fmt::format("\\{} after \\else", command));
    }
    block.exits.push_back(emit(Opcode::kJump));
    point_here(*block.test);
    block.test.reset();
    return block;
  }

  void close_block(const std::string& command) {
    const OpenBlock& block = innermost(command);
    if (block.name == "try" && block.test) {
      add_handler(command, "");
    }
    if (block.name == "repeat") {
      emit(Opcode::kEndRepeat, *block.test + 1);
    }
    if (block.test) {
      point_here(*block.test);
    }
    for (const std::size_t exit : block.exits) {
      point_here(exit);
    }
    blocks_.pop_back();
  }

  Script script_;
  VariableNames& names_;
  std::vector<OpenBlock> blocks_;
  int line_ = 1;
  bool follows_sql_ = false;
};

}  // namespace

const Instruction* Script::find(Opcode opcode) const {
  const auto found = std::find_if(instructions.begin(), instructions.end(),
                                  [opcode](const Instruction& instruction) { return instruction.opcode == opcode; });
  return found == instructions.end() ? nullptr : &*found;
}

Script parse_script(const std::string& file, std::string_view text, VariableNames& names) {
  return ScriptParser{file, names}.parse(text);
}

}  // namespace xactsim::workload::pgbench
