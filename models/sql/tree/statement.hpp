// Compiled statements, and the PL/pgSQL and SQL functions that hold them.
#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "xactsim/postgres/backend.hpp"
#include "xactsim/sql/exposure.hpp"
#include "xactsim/sql/parse/node.hpp"
#include "xactsim/sql/site.hpp"
#include "xactsim/sql/tree/query.hpp"

namespace xactsim::pgsql {

struct TableUse {
  const Table* table;
  postgres::LockMode mode;
  /// What DDL then reads of it: every version, as an index build does, or the visible ones, as a validation does.
  enum class Reads : std::uint8_t { kNothing, kVersions, kVisible };
  Reads reads = Reads::kNothing;
  bool locks_indexes = false;  ///< Against all use, as REINDEX does.
};

/// What the time to plan a statement grows with, besides its tables.
struct PlanSize {
  int operators = 0;
  int further_list_items = 0;
  int parameters = 0;   ///< Uses of the client's variables.
  int upper_nodes = 0;  ///< Aggregates and sorts.
  int joins = 0;        ///< Those whose rows must be estimated.
  int join_orders = 0;  ///< The pairs of smaller joins that are tried.
  /// For min() or max() the scan is planned again for each order of nulls, until an index fits.
  int min_max_plans = 0;
};

struct QueryStatement {
  const Query* query = nullptr;
  PlanSize size;
  std::vector<TableUse> tables;
  std::string prepared_name;  ///< For EXECUTE, along with its parameters.
  std::vector<Assignment> parameters;
  std::string tag;                   ///< Its name in messages, such as "UPDATE".
  std::vector<const Source*> scans;  ///< Of tables, in all its subqueries.
  std::vector<std::size_t> views;
  bool has_parameters = false;
  bool is_one_shot = false;          ///< Its plan is never kept, as with PL/pgSQL's EXECUTE.
  bool prefers_custom_plan = false;  ///< Its generic plan seems too costly ever to be used.
  bool sees_new_rows = false;        ///< A foreign key's query, which must not miss rows newer than the transaction.
};

struct SetStatement {
  std::vector<std::pair<std::string, Expr>> settings;  ///< A null value is the default; the name "all" resets all.
  bool local = false;
  bool is_transaction = false;  ///< SET TRANSACTION.
};

struct TransactionStatement {
  enum class Kind : std::uint8_t { kBegin, kCommit, kRollback, kSavepoint, kRelease, kRollbackTo };

  Kind kind = Kind::kBegin;
  bool chain = false;
  SetStatement modes;
  Expr savepoint;
};

/// DO and CALL.
struct CallStatement {
  Expr call;
};

/// A change that a script's DDL would make to a table. The run is refused once a statement would feel it.
struct UnappliedDdl {
  enum class Kind : std::uint8_t { kOfWrites, kOfRows, kNewIndex, kDroppedIndex };
  Kind kind;
  const Table* table;
  sim::SourceLocation where;
  std::size_t number = 0;  ///< A new index's first column, or a dropped one's place.
};

/// DDL and maintenance: to the model, locks, an xid and rows that come or go.
struct TableStatement {
  enum class Kind : std::uint8_t { kLock, kCreate, kDrop, kTruncate, kAlter, kVacuum, kAnalyze };

  Kind kind = Kind::kLock;
  bool tolerant = false;  ///< IF [NOT] EXISTS.
  bool nowait = false;
  bool analyzes = false;
  bool on_commit_drop = false;
  bool on_commit_delete = false;
  std::vector<TableUse> tables;
  std::vector<Expr> private_names;     ///< The temporary tables to drop.
  std::optional<QueryStatement> fill;  ///< CREATE TABLE AS.
  /// What CONCURRENTLY waits for: an index is built, dropped, or both, over several transactions.
  enum class Concurrently : std::uint8_t { kNo, kBuild, kDrop, kRebuild };
  Concurrently concurrently = Concurrently::kNo;
  bool skips_locked = false;
  bool freezes = false;
  std::optional<bool> truncates{};
  std::vector<TableUse> other_tables;  ///< These are only locked, as a parent is for its new partition.
  std::vector<std::pair<postgres::LockTag, postgres::LockMode>> other_locks;  ///< On indexes and sequences.
  std::optional<std::pair<std::size_t, Node>> sequence_change;  ///< ALTER SEQUENCE: its number, and the options.
  const char* one_by_one = nullptr;  ///< The command's name, if each table has a transaction of its own.
  bool detaches = false;
  std::vector<const UnappliedDdl*> changes{};
};

/// Statements that touch only the session.
struct SessionStatement {
  enum class Kind : std::uint8_t { kNothing, kPrepare, kDeallocate, kDiscard, kImmediate, kDeferred, kNotify, kShow };

  Kind kind = Kind::kNothing;
  std::string name;                        ///< Of a prepared statement; empty for all.
  std::vector<std::string> constraints{};  ///< Likewise.
};

struct CursorStatement {
  enum class Kind : std::uint8_t { kDeclare, kFetch, kMove, kClose };
  Kind kind = Kind::kDeclare;
  Expr name;  ///< Empty text for CLOSE ALL.
  const Statement* query = nullptr;
  bool is_held = false;  ///< WITH HOLD.
  std::int64_t count = 0;
  std::vector<std::string> columns{};  ///< That FETCH returns.
};

struct Statement {
  sim::SourceLocation where;
  sim::Duration extra_cpu{};
  std::variant<SessionStatement, QueryStatement, TransactionStatement, SetStatement, CallStatement, TableStatement,
               CursorStatement>
      body;
  mutable Site* site = nullptr;  ///< Once it has run.
};

struct Step;

struct Handler {
  std::vector<std::string> sqlstates;  ///< One ending in 000 stands for its class; an empty one is OTHERS.
  std::vector<Step> body;
};

struct Target {
  Slot slot;
  ValueType type = ValueType::kOther;
  std::string not_null_name{};  ///< Set for a variable that is declared NOT NULL.
};

/// One PL/pgSQL statement.
struct Step {
  enum class Kind : std::uint8_t {
    kBlock,     ///< `otherwise` initialises its variables; with handlers, `body` is a subtransaction.
    kAssign,    ///< The first target takes the first expression.
    kIf,        ///< Chooses `body` or `otherwise`.
    kWhile,     ///< Repeats `body`.
    kForRange,  ///< Its expressions are first, last and step.
    kForRows,   ///< `otherwise` fills `cursor`; each row goes to the targets.
    kExit,      ///< Leaves the block or loop numbered `label`.
    kContinue,
    kReturn,  ///< Adds its expressions to the result as one row, if there are any; then returns.
    kReturnNext,
    kReturnRows,  ///< Adds the rows in `cursor` to the result.
    kRaise,       ///< Its expressions are SQLSTATE and message; with none, it raises the caught error again.
    kEvaluate,    ///< Evaluates its expressions for their effects, as RAISE NOTICE does.
    kSql,         ///< Runs `statement` into `cursor`, and its first row into the targets.
    kDynamic,     ///< The same for the text of the first expression, with the others as parameters.
    kFetch,       ///< The next row of `cursor` goes to the targets.
    kClose,
    kCommit,
    kRollback,
  };

  Kind kind = Kind::kEvaluate;
  bool into = false;
  bool strict = false;        ///< INTO STRICT.
  bool keeps_rows = false;    ///< Later steps read `cursor`.
  bool opens_cursor = false;  ///< They ask for its rows as they need them.
  bool prefetches = false;    ///< A loop that may ask for several at a time.
  bool reverse = false;
  bool chain = false;
  sim::SourceLocation where;
  int label = 0;
  std::uint32_t cursor = 0;
  const Statement* statement = nullptr;
  std::vector<Expr> expressions;
  std::vector<Target> targets;
  std::vector<std::string> columns;  ///< For kDynamic into a record: the columns to pick, by name.
  std::vector<Step> body, otherwise;
  std::vector<Handler> handlers;
  std::string severity{};  ///< For a kEvaluate that sends its second expression to the client, such as "NOTICE".
  mutable Site* site = nullptr;
};

struct FrameLayout {
  Slot slots = 0;
  std::uint32_t cursors = 0;
};

/// What running something may do. Each errs towards true.
struct Effects {
  bool writes = false;
  bool holds_state = false;
  bool sleeps = false;
  Exposure exposure{};

  static Effects unknown() { return {true, true, true, Exposure::unknown()}; }
  void add(const Effects& other) {
    writes = writes || other.writes;
    holds_state = holds_state || other.holds_state;
    sleeps = sleeps || other.sleeps;
    exposure.add(other.exposure);
  }
};

/// Owns the parts that a tree points to.
struct Parts {
  std::list<Query> queries;
  std::list<Statement> statements;
  std::list<Routine> routines;
};

/// A function, procedure, trigger or DO block.
struct Routine {
  Parts parts;
  sim::SourceLocation where;
  FrameLayout layout;
  Effects effects;
  bool is_volatile = true;  ///< Each of its statements takes a new snapshot.
  bool is_strict = false;
  std::vector<Target> parameters;
  std::vector<std::size_t> output_parameters;  ///< Which of a procedure's give its result.
  std::vector<std::string> columns;            ///< Of its result.
  std::vector<ValueType> column_types;
  ValueType result_type;  ///< As one value.
  Slot status = 0;        ///< The first of FOUND, ROW_COUNT, SQLSTATE and SQLERRM.
  std::vector<Step> body;
  bool is_inline = false;     ///< A DO block, whose plans last only while it runs.
  bool is_atomic = false;     ///< SECURITY DEFINER or a SET clause keeps it from ending its transaction.
  std::string foreign_key{};  ///< If it enforces one: its name, and where it is defined.
  bool seeks_parent = false;  ///< It only looks up a child's key, in a table that is not partitioned.
};

enum StatusSlot : std::uint8_t { kFound, kRowCount, kSqlstate, kSqlerrm, kStatusSlots };

}  // namespace xactsim::pgsql
