// Compiled SELECT, INSERT, UPDATE, DELETE and MERGE: nested loops over access paths.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "xactsim/postgres/access/access.hpp"
#include "xactsim/sim/error.hpp"
#include "xactsim/sql/tree/expression.hpp"

namespace xactsim::pgsql {

struct ForeignKey;
struct Table;

struct KeyBound {
  Expr value;
  bool inclusive = true;
};

/// How a table's rows are reached. With neither an index nor assumed rows, it is a sequential scan.
struct AccessPath {
  std::optional<std::size_t> index;
  std::vector<Expr> equal;      ///< Values of the index's leading columns. A null with `is_null_value` seeks nulls.
  std::optional<Expr> members;  ///< A kAny that lists values for the next column; or else its bounds.
  std::optional<KeyBound> lower;
  std::optional<KeyBound> upper;
  bool backward = false;
  /// Where the column after `equal` has an order of its own: its values are taken in that, each with a scan.
  struct Groups {
    bool descending = false;
    bool nulls_first = false;
  };
  std::optional<Groups> groups;
  /// Where the rows can't be worked out: how many are taken to match. After an index, only if that finds none.
  std::optional<std::int64_t> assumed_rows;
  std::vector<AccessPath> alternatives;  ///< For an OR: an index path for each arm, as BitmapOr has.
  std::vector<Expr> assumed_from;        ///< The same values pick the same rows; with none, the choice is random.
  bool by_tid = false;                   ///< A TID scan, of the places in `members`.
  /// For GIN, where `equal` is a value with keys: a row may have any one of them, or else must have all.
  bool takes_any_key = false;
  /// Its table starts small, and no order is expected of it, so that a sequential scan could take its place.
  bool may_yield_to_scan = false;
  /// Whether the statement's parameters keep it within a partial index. If not, the one path in `otherwise` is taken.
  std::optional<Expr> guard;
  std::vector<AccessPath> otherwise;
};

struct RowLock {
  postgres::TupleLockMode mode;
  postgres::WaitPolicy wait;
};

struct ColumnLoad {
  /// The system columns that are computed. `tableoid` is held as the table's name, which is how it is read.
  static constexpr std::size_t kCtid = 10'000;
  static constexpr std::size_t kTableoid = kCtid + 1;
  static constexpr std::size_t kXmin = kCtid + 2;
  static constexpr std::size_t kSystemColumns = 3;

  std::size_t column;
  Slot slot;
};

/// A condition by which partitions are pruned.
struct KeyFilter {
  /// When its value is first known.
  enum class Known : std::uint8_t { kAlways, kWithParameters, kWhileRunning };
  int column = 0;
  PureFunction function = nullptr;
  Expr values;  ///< A kAny that lists them.
  Known known = Known::kAlways;
};

/// One item of FROM.
struct Source {
  enum class Kind : std::uint8_t { kTable, kQuery, kSeries, kUnnest, kRoutine };

  Kind kind = Kind::kTable;
  bool outer = false;  ///< The nullable side of an outer join.
  std::uint32_t cursor = 0;
  const Table* table = nullptr;
  AccessPath path;
  const Query* query = nullptr;   ///< Null where a recursive query reads its own rows.
  std::uint32_t rows_cursor = 0;  ///< Where the rows of any kind but a table or series are kept.
  const Routine* routine = nullptr;
  std::vector<Expr> arguments;  ///< For a table: those parts of its keys that must be settled first.
  std::vector<ColumnLoad> loads;
  std::size_t loads_to_match = 0;     ///< `match` reads only the first so many; the rest wait until it has passed.
  std::optional<Expr> match;          ///< What a row must meet to join.
  std::optional<Expr> match_in_scan;  ///< The same, where its path has yielded to a sequential scan.
  std::optional<Expr> filter;         ///< For an outer source: what the joined or null-extended row must meet.
  std::optional<RowLock> lock;
  postgres::LockMode mode = postgres::LockMode::access_share;  ///< On the table, and on its indexes.
  bool expands = false;         ///< The table's rows are read through `members`, each with its own path and `match`.
  std::vector<Source> members;  ///< Its partitions, or itself and its heirs.
  std::vector<KeyFilter> key_filters;
};

struct SortKey {
  Expr value;
  bool descending = false;
  bool nulls_first = false;
};

struct Aggregate {
  /// kCollect takes a record for each row: a record of its arguments, and then its sort keys. It gives an array of
  /// the former, for a function to finish.
  enum class Kind : std::uint8_t { kCount, kSum, kAvg, kMin, kMax, kBoolAnd, kBoolOr, kCollect, kOther };

  Kind kind = Kind::kOther;
  bool distinct = false;
  Slot slot = 0;
  Expr argument;  ///< Null for a row that its FILTER leaves out.
  std::vector<SortKey> order_by;
};

/// One call of a window function.
struct Window {
  enum class Kind : std::uint8_t {
    kRowNumber,
    kRank,
    kDenseRank,
    kPercentRank,
    kCumeDist,
    kNtile,
    kLag,
    kLead,
    kFirstValue,
    kLastValue,
    kNthValue,
    kAggregate
  };

  Kind kind = Kind::kRowNumber;
  Aggregate aggregate;  ///< Its slot takes the result, whatever the kind.
  std::vector<Expr> arguments;
  std::vector<SortKey> keys;  ///< PARTITION BY's, and then ORDER BY's.
  std::size_t partition_keys = 0;
  /// The frame's ends, counted from the current row; none for UNBOUNDED. Unless it `counts_rows`, 0 takes in its peers.
  std::optional<std::int64_t> start, end;
  bool counts_rows = false;
};

struct Assignment {
  Slot slot;
  Expr value;
};

/// A trigger function, compiled for its table: its first slots take NEW, OLD and TG_OP.
struct TriggerCall {
  const Routine* routine;
  bool deferrable = false;
  bool deferred = false;
  const std::string* constraint = nullptr;  ///< Its name for SET CONSTRAINTS.
  enum class Role : std::uint8_t { kUser, kChildCheck, kParentAction };
  Role role = Role::kUser;
  const ForeignKey* key = nullptr;
  bool assigns_key = true;  ///< If not, a child's check is needed only where a transaction updates its own row.
};

enum class WriteKind : std::uint8_t { kNothing, kInsert, kUpdate, kDelete };

struct RowAction {
  WriteKind kind = WriteKind::kNothing;
  std::optional<Expr> condition;
  std::vector<Assignment> assignments;
  bool sets_key = false;  ///< It assigns to a column of a unique index.
  std::vector<TriggerCall> before_row, after_row, before_statement, after_statement;
};

struct Modification {
  const Table* table = nullptr;
  Slot old_row = 0;                            ///< The stored row, which is also the one that RETURNING reads.
  Slot new_row = 0;                            ///< The row being built.
  Slot excluded_row = 0;                       ///< ON CONFLICT's rejected row.
  std::optional<std::uint32_t> target_cursor;  ///< The source that scans the table, and its place in the join.
  std::optional<std::size_t> target;
  std::vector<RowAction> when_matched;  ///< UPDATE and DELETE have one; the first that applies is taken.
  std::vector<RowAction> when_not_matched;
  std::optional<RowAction> on_conflict;
  std::vector<std::size_t> arbiters;  ///< The unique indexes that ON CONFLICT watches.
  std::vector<Assignment> generated;
  std::vector<Expr> checks;
  std::vector<Slot> checked_slots;  ///< The columns of the new row that those read.
  bool is_merge = false;
  std::optional<Slot> system_slots;   ///< Where RETURNING reads the system columns.
  std::vector<Modification> members;  ///< The same for each partition or heir, with its own triggers and constraints.
  RowAction departure, arrival;       ///< In a partition: the delete and the insert that move a row.
};

struct Cte {
  const Query* query;
  std::uint32_t cursor;
};

struct FullJoin {
  Slot first_slot = 0;  ///< Where its expressions read a row of each side.
  Expr condition;
  std::vector<Expr> left_keys, right_keys;  ///< The two sides of the condition's equalities.
};

struct Query {
  enum class Kind : std::uint8_t { kSelect, kValues, kUnion, kIntersect, kExcept, kRecursive, kFullJoin };

  Kind kind = Kind::kSelect;
  bool correlated = false;  ///< It reads an outer query's row, so its result can't be kept.
  bool grouped = false;
  bool distinct = false;
  bool locks_rows = false;
  bool is_plain_range = false;     ///< Nothing needs its rows one by one, so many may be written at once.
  bool first_row_decides = false;  ///< min() or max() of a column that an index gives in order.
  bool is_in_exists = false;
  bool streams_windows = false;  ///< Its rows come in the order of its windows, which look only at earlier ones.
  sim::SourceLocation where;
  std::vector<Cte> writing_ctes;  ///< These run to their end even if nothing reads them.
  std::vector<Source> from;       ///< Outermost loop first.
  std::optional<Expr> gate;       ///< Conditions on no source, tested once.
  std::optional<Expr> recheck;    ///< Every condition, for a row that changed while it was waited for.
  std::vector<Expr> group_by;
  std::vector<Aggregate> aggregates;
  std::optional<Expr> having;
  std::vector<Window> windows;
  std::vector<SortKey> order_by;
  std::vector<Expr> distinct_on;
  std::optional<Expr> limit, offset;
  std::vector<Expr> targets;  ///< For VALUES, those of every row.
  std::vector<std::string> names;
  std::vector<ValueType> types;
  const Query* left = nullptr;  ///< The two sides of a set operation.
  const Query* right = nullptr;
  std::uint32_t working_cursor = 0;  ///< The rows that a recursive query reads of itself.
  std::unique_ptr<Modification> modification;
  std::unique_ptr<FullJoin> full_join;  ///< With it, `left` and `right` are the sides of a join.
  bool is_ordered = false;              ///< It has an ORDER BY, though an index may have taken the place of `order_by`.
};

}  // namespace xactsim::pgsql
