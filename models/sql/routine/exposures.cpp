#include "xactsim/sql/routine/exposures.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "xactsim/sql/parse/lexer.hpp"
#include "xactsim/sql/schema/schema.hpp"

namespace xactsim::pgsql {
namespace {

Claim claim_on(const Table& table) {
  const Table* top = &table;
  while (top->partition_of != nullptr) {
    top = top->partition_of;
  }
  return {top->name.name};
}

bool finds_one_row(const Source& source) {
  if (source.expands) {
    return !source.key_filters.empty() && std::ranges::all_of(source.members, finds_one_row);
  }
  const AccessPath& path = source.path;
  if (source.table == nullptr || !path.index) {
    return source.table != nullptr && source.table->storage.row_count() == 1;
  }
  const postgres::IndexDef& index = source.table->storage.indexes[*path.index];
  return index.unique && path.equal.size() == index.columns.size();
}

/// Empty unless it is made of constants and the client's variables alone.
std::string key_text(const std::vector<Expr>& parts) {
  std::string text;
  for (const Expr& part : parts) {
    const std::string own = part.op == Op::kConstant   ? "'" + to_text(part.value)
                            : part.op == Op::kVariable ? fmt::format(":{}", part.slot)
                            : (part.op == Op::kStrict || part.op == Op::kCast) && part.arguments.size() == 1
                                ? key_text(part.arguments)
                                : "";
    if (own.empty()) {
      return {};
    }
    text += own + " ";
  }
  return text;
}

Claim claim_through(const Query& query, const Source& source) {
  Claim claim = claim_on(*source.table);
  claim.is_single = std::ranges::all_of(query.from, finds_one_row) ||
                    (query.limit && query.limit->op == Op::kConstant && to_text(query.limit->value) == "1");
  if (const std::string key = key_text(source.path.equal); source.path.index && !key.empty()) {
    claim.key = fmt::format("{} {}", *source.path.index, key);
  }
  return claim;
}

bool any_step(const std::vector<Step>& steps, bool (*test)(const Step&)) {
  return std::ranges::any_of(steps, [test](const Step& step) {
    return test(step) || any_step(step.body, test) || any_step(step.otherwise, test) ||
           std::ranges::any_of(step.handlers, [test](const Handler& handler) { return any_step(handler.body, test); });
  });
}

bool is_loop(const Step& step) {
  return step.kind == Step::Kind::kWhile || step.kind == Step::Kind::kForRange || step.kind == Step::Kind::kForRows;
}

bool is_fork(const Step& step) {
  const auto is_constant = [](const Expr& expr) { return expr.op == Op::kConstant; };
  return step.kind == Step::Kind::kIf || step.kind == Step::Kind::kForRows ||
         (is_loop(step) && !std::ranges::all_of(step.expressions, is_constant));
}

}  // namespace

void Exposure::add(const Exposure& later) {
  // Routines that call each other twice would double it at each level.
  constexpr std::size_t kMostClaims = 1000;
  claims.insert(claims.end(), later.claims.begin(), later.claims.end());
  if (claims.size() > kMostClaims) {
    claims = {Claim{}};
  }
  locks_tables |= later.locks_tables;
  branches |= later.branches;
  keeps_snapshot |= later.keeps_snapshot;
  is_serializable |= later.is_serializable;
  gives_up |= later.gives_up;
}

Exposure exposure_of(const Query& query) {
  Exposure exposure;
  const Modification* modification = query.modification.get();
  for (const Source& source : query.from) {
    const bool is_target = modification != nullptr && modification->target_cursor == source.cursor;
    if (source.table == nullptr || source.table->private_name || (!is_target && !source.lock)) {
      continue;
    }
    Claim& claim = exposure.claims.emplace_back(claim_through(query, source));
    if (!is_target) {
      claim.kind = source.lock->wait == postgres::WaitPolicy::skip ? Claim::Kind::skipping : Claim::Kind::waiting;
      exposure.gives_up |= source.lock->wait == postgres::WaitPolicy::error;
    }
  }
  if (modification != nullptr && modification->on_conflict && !modification->table->private_name) {
    const auto is_one_row = [](const Source& source) {
      const Query* rows = source.query;
      return rows != nullptr && rows->from.empty() && rows->left == nullptr &&
             rows->targets.size() == rows->names.size();
    };
    exposure.claims.push_back(claim_on(*modification->table));
    exposure.claims.back().is_single = std::ranges::all_of(query.from, is_one_row);
  }
  return exposure;
}

Exposure exposure_of(const SetStatement& set) {
  Exposure exposure;
  for (const auto& [name, value] : set.settings) {
    const std::string text = value.op == Op::kConstant ? lower_case(to_text(value.value)) : "";
    exposure.keeps_snapshot |= name.ends_with("isolation") && !text.ends_with("committed");
    exposure.is_serializable |=
        name.ends_with("isolation") && !text.ends_with("committed") && text != "repeatable read";
    exposure.gives_up |= name.ends_with("timeout") && name != "deadlock_timeout" && text != "0";
  }
  return exposure;
}

Exposure exposure_of(const TableStatement& statement) {
  return {.locks_tables = std::ranges::any_of(statement.tables, [](const TableUse& use) {
            return !use.table->private_name && use.mode >= postgres::LockMode::share;
          })};
}

Exposure exposure_of(const std::vector<Step>& body, Exposure statements) {
  const bool loops = any_step(body, is_loop);
  for (Claim& claim : statements.claims) {
    claim.is_single = claim.is_single && !loops;
  }
  statements.branches |= any_step(body, is_fork);
  return statements;
}

}  // namespace xactsim::pgsql
