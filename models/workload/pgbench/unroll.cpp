#include "xactsim/workload/pgbench/unroll.hpp"

#include <algorithm>
#include <set>

#include "xactsim/sim/error.hpp"
#include "xactsim/workload/pgbench/characters.hpp"
#include "xactsim/workload/pgbench/cursor.hpp"
#include "xactsim/workload/pgbench/split.hpp"

namespace xactsim::workload::pgbench {
namespace {

/// Copies a script piece by piece, following along the variables whose values are the same on every run.
class Unroller {
 public:
  Unroller(const Script& script, std::vector<Piece> pieces, const VariableNames& names,
           const std::map<std::string, std::string>& parameters)
      : script_{script}, pieces_{std::move(pieces)}, variables_{names} {
    for (const auto& [name, text] : parameters) {
      const Slot slot = *names.find_defined(name);
      variables_.set_text(slot, text);
      known_.insert(slot);
    }
    for (const Instruction& instruction : script.instructions) {
      if (instruction.opcode == Opcode::kSet || instruction.opcode == Opcode::kRepeat) {
        by_line_[instruction.line] = &instruction;
      }
    }
  }

  std::string unroll() {
    try {
      copy_block(0, true);
    } catch (const ExpressionError& error) {
      throw sim::InputError{sim::SourceLocation{script_.file, line_}, error.what()};
    }
    return text_;
  }

 private:
  /// Copies up to the \endrepeat that closes the block, or only finds it; returns its index.
  std::size_t copy_block(std::size_t index, bool wanted) {
    for (; index < pieces_.size(); ++index) {
      const Piece& piece = pieces_[index];
      const std::string command = piece.is_meta ? lower_case(leading(piece.text, continues_name)) : "";
      if (command == "endrepeat") {
        break;
      }
      if (command == "repeat") {
        index = copy_loop(index, wanted);
      } else if (wanted) {
        follow(command, piece.line);
        // SQL that only a \endrepeat ended would otherwise run into what now follows it.
        const bool unended = !piece.is_meta && !piece.source.ends_with(';');
        text_.append(piece.source).append(unended ? "\n;\n" : "\n");
      }
    }
    return index;
  }

  std::size_t copy_loop(std::size_t index, bool wanted) {
    const Instruction& repeat = *by_line_.at(pieces_[index].line);
    const std::optional<Value> count = wanted ? fixed_value(repeat) : Value{0.0};
    if (!count) {
      throw sim::InputError{sim::SourceLocation{script_.file, repeat.line},
                            "pgbench has no loops, so this \\repeat's count must follow from the parameters alone"};
    }
    for (std::int64_t pass = repeat_count(*count); pass > 0; --pass) {
      if (++passes_ > kMaxRepeats) {
        throw sim::InputError{sim::SourceLocation{script_.file, repeat.line}, "too many repeats to write out"};
      }
      copy_block(index + 1, true);
    }
    return copy_block(index + 1, false);
  }

  void follow(const std::string& command, int line) {
    open_ifs_ += static_cast<int>(command == "if") - static_cast<int>(command == "endif");
    if (command != "set") {
      return;
    }
    const Instruction& set = *by_line_.at(line);
    if (const std::optional<Value> value = open_ifs_ == 0 ? fixed_value(set) : std::nullopt) {
      variables_.set(set.operand, *value);
      known_.insert(set.operand);
    } else {
      known_.erase(set.operand);
    }
  }

  [[nodiscard]] bool is_fixed(const Expression& node) const {
    return !is_random(node.operation) && (node.operation != Operation::kVariable || known_.contains(node.variable)) &&
           std::all_of(node.arguments.begin(), node.arguments.end(),
                       [this](const Expression& e) { return is_fixed(e); });
  }

  std::optional<Value> fixed_value(const Instruction& instruction) {
    line_ = instruction.line;
    sim::Random unused{0};
    return is_fixed(instruction.expression) ? std::optional{evaluate(instruction.expression, variables_, unused)}
                                            : std::nullopt;
  }

  const Script& script_;
  std::vector<Piece> pieces_;
  std::map<int, const Instruction*> by_line_;  ///< A line holds at most one meta-command.
  Variables variables_;
  std::set<Slot> known_;
  int open_ifs_ = 0;
  int line_ = 0;
  std::int64_t passes_ = 0;
  std::string text_;
};

}  // namespace

std::string unroll_repeats(const std::string& file, std::string_view text,
                           const std::map<std::string, std::string>& parameters) {
  VariableNames names;
  for (const auto& parameter : parameters) {
    names.define(parameter.first);
  }
  const Script script = parse_script(file, text, names);
  if (!script.handlers.empty()) {
    throw sim::InputError{
        sim::SourceLocation{file, script.handlers[0].line},
        "pgbench cannot go on after an error; for a real server, write this \\try as a DO block with EXCEPTION"};
  }
  if (script.find(Opcode::kRepeat) == nullptr) {
    return std::string{text};
  }
  return Unroller{script, split_script(file, text), names, parameters}.unroll();
}

}  // namespace xactsim::workload::pgbench
