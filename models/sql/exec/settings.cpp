#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "xactsim/sql/exec/executor.hpp"
#include "xactsim/sql/parse/lexer.hpp"

namespace xactsim::pgsql {
namespace {

[[noreturn]] void throw_bad_setting(const std::string& name, const Datum& value) {
  throw postgres::SqlError{"22023", fmt::format("invalid value for parameter \"{}\": \"{}\"", name, to_text(value))};
}

postgres::Isolation isolation_named(const std::string& name, const Datum& value) {
  const std::string level = lower_case(to_text(value));
  if (level != "serializable" && level != "repeatable read" && level != "read committed" &&
      level != "read uncommitted") {
    throw_bad_setting(name, value);
  }
  return level == "serializable"      ? postgres::Isolation::serializable
         : level == "repeatable read" ? postgres::Isolation::repeatable_read
                                      : postgres::Isolation::read_committed;
}

template <typename T>
void set_with_undo(Executor& executor, T& setting, T value, bool local) {
  executor.block.on_rollback([&setting, before = setting] { setting = before; }, local);
  setting = value;
}

void set_isolation(Executor& executor, const std::string& name, const Datum& value) {
  postgres::Transaction& transaction = executor.backend.transaction();
  const postgres::Isolation level =
      value.is_null() ? executor.backend.settings.default_isolation : isolation_named(name, value);
  if (level != transaction.isolation() && (executor.block.has_queried || executor.block.in_subtransaction())) {
    throw postgres::SqlError{"25001", "SET TRANSACTION ISOLATION LEVEL must be called before any query or savepoint"};
  }
  transaction.set_isolation(level);
}

}  // namespace

sim::Duration bounded_span(double seconds) {
  constexpr double kLongestSeconds = 30 * 86400.0;  // Simulated time ends after 106 days.
  return sim::from_seconds(std::clamp(seconds, 0.0, kLongestSeconds));
}

void apply_setting(Executor& executor, const std::string& name, const Datum& value, bool local) {
  using postgres::SessionSettings;
  static constexpr std::array<std::pair<std::string_view, sim::Duration SessionSettings::*>, 3> kTimeouts{{
      {"statement_timeout", &SessionSettings::statement_timeout},
      {"lock_timeout", &SessionSettings::lock_timeout},
      {"idle_in_transaction_session_timeout", &SessionSettings::idle_in_transaction_timeout},
  }};
  SessionSettings& settings = executor.backend.settings;
  const SessionSettings& initial = executor.initial_settings;
  const bool is_default = value.is_null() || is_vague(value);
  if (name == "all") {
    set_with_undo(executor, settings, initial, false);
    set_with_undo(executor, executor.block.default_read_only, false, false);
  } else if (name == "transaction_isolation") {
    set_isolation(executor, name, value);
  } else if (name == "transaction_read_only") {
    executor.block.read_only = is_true(value);
  } else if (name == "default_transaction_read_only") {
    set_with_undo(executor, executor.block.default_read_only, is_true(value), local);
  } else if (name == "default_transaction_isolation") {
    set_with_undo(executor, settings.default_isolation,
                  is_default ? initial.default_isolation : isolation_named(name, value), local);
  } else if (name == "synchronous_commit") {
    const bool is_on = !is_listed(lower_case(to_text(value)), "off false no 0");
    set_with_undo(executor, settings.synchronous_commit, is_default ? initial.synchronous_commit : is_on, local);
  }
  for (const auto& [timeout, member] : kTimeouts) {
    if (name == timeout) {
      const std::optional<double> microseconds = parse_microseconds(to_text(value), 1e3);
      if (!is_default && !microseconds) {
        throw_bad_setting(name, value);
      }
      set_with_undo(executor, settings.*member, is_default ? initial.*member : bounded_span(*microseconds * 1e-6),
                    local);
    }
  }
}

void check_writable(Executor& executor) {
  if (executor.block.read_only || executor.backend.in_recovery()) {
    throw postgres::SqlError{postgres::sqlstate::kReadOnlyTransaction,
                             "cannot write or lock rows in a read-only transaction"};
  }
}

void note_notification(Executor& executor) {
  if (executor.backend.in_recovery()) {
    check_writable(executor);
  }
  if (!executor.block.notifies) {
    set_with_undo(executor, executor.block.notifies, true, false);
  }
}

}  // namespace xactsim::pgsql
