#include "xactsim/workload/pgbench/builtins.hpp"

namespace xactsim::workload::pgbench {
namespace {

// Each unit of scale is 1 branch, 10 tellers and 100,000 accounts.
constexpr std::string_view kTpcbLike = R"(\set aid random(1, :scale * 100000)
\set tid random(1, :scale * 10)
\set bid random(1, :scale)
\set amount random(-5000, 5000)
BEGIN;
UPDATE pgbench_accounts SET abalance = abalance + :amount WHERE aid = :aid;
SELECT abalance FROM pgbench_accounts WHERE aid = :aid;
UPDATE pgbench_tellers SET tbalance = tbalance + :amount WHERE tid = :tid;
UPDATE pgbench_branches SET bbalance = bbalance + :amount WHERE bid = :bid;
INSERT INTO pgbench_history (aid, tid, bid, delta, mtime) VALUES (:aid, :tid, :bid, :amount, CURRENT_TIMESTAMP);
COMMIT;
)";

constexpr std::string_view kSimpleUpdate = R"(\set aid random(1, :scale * 100000)
\set tid random(1, :scale * 10)
\set bid random(1, :scale)
\set amount random(-5000, 5000)
BEGIN;
UPDATE pgbench_accounts SET abalance = abalance + :amount WHERE aid = :aid;
SELECT abalance FROM pgbench_accounts WHERE aid = :aid;
INSERT INTO pgbench_history (aid, tid, bid, delta, mtime) VALUES (:aid, :tid, :bid, :amount, CURRENT_TIMESTAMP);
COMMIT;
)";

constexpr std::string_view kSelectOnly = R"(\set aid random(1, :scale * 100000)
SELECT abalance FROM pgbench_accounts WHERE aid = :aid;
)";

constexpr std::array<Builtin, 3> kBuiltins{{
    {"tpcb-like", kTpcbLike},
    {"simple-update", kSimpleUpdate},
    {"select-only", kSelectOnly},
}};

}  // namespace

const std::array<Builtin, 3>& builtins() { return kBuiltins; }

std::optional<Builtin> find_builtin(std::string_view name) {
  std::optional<Builtin> found;
  for (const Builtin& builtin : kBuiltins) {
    if (builtin.name.starts_with(name)) {
      if (found) {
        return std::nullopt;
      }
      found = builtin;
    }
  }
  return found;
}

}  // namespace xactsim::workload::pgbench
