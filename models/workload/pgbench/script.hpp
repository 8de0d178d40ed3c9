// A pgbench script as a flat list of instructions, in which \if and \repeat have become jumps.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "xactsim/workload/pgbench/expression.hpp"

namespace xactsim::workload::pgbench {

/// The \gset or \aset that ends a SQL command.
struct Capture {
  bool all_statements = false;  ///< \aset
  std::string prefix;
};

struct SqlCommand {
  int line = 1;
  std::string text;
  std::optional<Capture> capture;
};

enum class Opcode : std::uint8_t {
  kSql,    ///< Sends Script::commands[operand].
  kSleep,  ///< For `expression` times `operand` microseconds.
  kStartPipeline,
  kSyncPipeline,
  kEndPipeline,
  kSet,         ///< Stores `expression` in the slot `operand`.
  kJump,        ///< To the instruction `operand`.
  kJumpUnless,  ///< There, unless `expression` is true.
  kRepeat,      ///< Opens a loop of `expression` passes; with none, jumps to `operand`.
  kEndRepeat,   ///< Jumps back to `operand` while passes are left.
};

struct Instruction {
  Opcode opcode = Opcode::kSql;
  int line = 1;
  std::size_t operand = 0;
  Expression expression;
};

/// A \try block, by its instructions.
struct ErrorHandler {
  int line = 1;
  std::size_t first = 0;
  std::size_t end = 0;  ///< Past the last that it guards; an error goes on from here.
  std::size_t open_loops = 0;
  std::vector<std::string> sqlstates;  ///< Empty for any.
};

struct Script {
  std::string file;
  std::vector<Instruction> instructions;
  std::vector<SqlCommand> commands;
  std::vector<ErrorHandler> handlers{};  ///< An inner one comes before those around it.

  /// The first instruction of that kind, or null.
  [[nodiscard]] const Instruction* find(Opcode opcode) const;
};

inline constexpr std::size_t kMaxBlockDepth = 100;
inline constexpr std::int64_t kMaxRepeats = 1'000'000;

/// Scripts that share `names` share their variables, as those of one pgbench do. Throws sim::InputError.
Script parse_script(const std::string& file, std::string_view text, VariableNames& names);

}  // namespace xactsim::workload::pgbench
