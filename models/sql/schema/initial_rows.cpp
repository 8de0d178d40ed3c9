#include "xactsim/sql/schema/initial_rows.hpp"

#include <algorithm>
#include <memory>

#include "xactsim/postgres/sql_error.hpp"
#include "xactsim/sql/plan/context.hpp"

namespace xactsim::pgsql {
namespace {

using postgres::ColumnSource;
using postgres::RowRun;
using postgres::Series;
using SlotSources = std::map<Slot, ColumnSource>;

/// Within this, no product of a series' terms can overflow.
constexpr std::int64_t kMaxSeriesTerm = std::int64_t{1} << 40;
constexpr std::int64_t kMaxSeriesStep = std::int64_t{1} << 20;

Datum value_or_unknown(const Expr& formula, const Registers& registers) {
  try {
    return formula.waits ? Datum::unknown() : evaluate(formula, registers);
  } catch (const postgres::SqlError&) {
    return Datum::unknown();
  }
}

std::optional<Datum> constant_in(const Expr& formula) {
  std::vector<Slot> slots;
  collect_slots(formula, slots);
  return slots.empty() || formula.waits ? std::optional{value_or_unknown(formula, {})} : std::nullopt;
}

/// `series function operand`, if that is a series too.
std::optional<Series> combine(Series series, PureFunction function, std::int64_t operand) {
  if (operand > kMaxSeriesTerm || operand < -kMaxSeriesTerm || std::abs(series.start) > kMaxSeriesTerm) {
    return std::nullopt;
  }
  if (function == add_numbers || function == subtract_numbers) {
    series.start += function == add_numbers ? operand : -operand;
    return series;
  }
  if (function == multiply_numbers && operand > 0 && operand <= kMaxSeriesStep / series.step) {
    series.start *= operand;
    series.step *= operand;
    return series;
  }
  if (series.step != 1 || series.period != 0 || series.start < 0 || operand <= 0 || series.block != 1) {
    return std::nullopt;
  }
  const std::int64_t phase = series.phase + series.start;
  return function == divide_numbers ? std::optional{Series{0, 1, phase, operand, 0}}
         : function == remainder_of ? std::optional{Series{0, 1, phase, 1, operand}}
                                    : std::nullopt;
}

std::optional<Series> as_series(const Expr& formula, const SlotSources& slots) {
  if (formula.op == Op::kSlot) {
    const auto found = slots.find(formula.slot);
    const Series* series = found == slots.end() ? nullptr : std::get_if<Series>(&found->second);
    return series != nullptr ? std::optional{*series} : std::nullopt;
  }
  if (formula.op == Op::kStrict && formula.function == cast_function(ValueType::kInteger)) {
    return as_series(formula.arguments[0], slots);
  }
  const bool commutes = formula.function == add_numbers || formula.function == multiply_numbers;
  for (std::size_t side = 0; formula.op == Op::kStrict && formula.arguments.size() == 2 && side < 2; ++side) {
    const std::optional<Datum> operand = constant_in(formula.arguments[1 - side]);
    if (operand && operand->is_integer() && (side == 0 || commutes)) {
      const std::optional<Series> series = as_series(formula.arguments[side], slots);
      return series ? combine(*series, formula.function, operand->as_integer()) : std::nullopt;
    }
  }
  return std::nullopt;
}

ColumnSource column_of_literals(const std::shared_ptr<const LiteralRows>& rows, std::size_t column) {
  const auto at = [rows, column](std::int64_t n) { return (*rows)[static_cast<std::size_t>(n)][column]; };
  const auto is_small = [&](std::int64_t n) {
    return at(n).is_integer() && at(n).as_integer() < kMaxSeriesTerm && at(n).as_integer() > -kMaxSeriesTerm;
  };
  const std::int64_t count = std::ssize(*rows);
  bool counts_up = is_small(0) && (count == 1 || (is_small(1) && at(1).as_integer() > at(0).as_integer()));
  const Series series{at(0).as_integer(), counts_up && count > 1 ? at(1).as_integer() - at(0).as_integer() : 1};
  bool is_constant = true;
  for (std::int64_t n = 1; n < count; ++n) {
    counts_up = counts_up && at(n) == Datum::integer(series.at(n));
    is_constant = is_constant && at(n) == at(0);
  }
  return counts_up ? ColumnSource{series} : is_constant ? ColumnSource{at(0)} : ColumnSource{at};
}

const ForeignKey* key_with_rows(const Schema& schema, const Table& table, int column) {
  const auto found = std::ranges::find_if(schema.foreign_keys, [&](const ForeignKey& key) {
    return key.child == &table && std::ranges::count(key.columns, column) > 0 && key.parent->storage.row_count() > 0;
  });
  return found == schema.foreign_keys.end() ? nullptr : &*found;
}

RowRun made_up_rows(const Table& table, std::int64_t count) {
  const std::int64_t existing = table.storage.row_count();
  RowRun run{.count = count};
  for (int column = 0; column < std::ssize(table.columns); ++column) {
    const bool is_key = std::ranges::any_of(table.storage.indexes, [&](const postgres::IndexDef& index) {
      return index.unique && std::ranges::count(index.columns, column) > 0;
    });
    const ValueType type = table.columns[column].type.value;
    const Datum last = existing > 0 ? initial_value(table.storage.rows, column, existing - 1) : Datum{};
    if (!is_key && !table.columns[column].sequence) {
      run.columns.emplace_back(Datum::unknown());
    } else if (type == ValueType::kInteger || type == ValueType::kReal) {
      const bool continues = last.is_integer() && last.as_integer() < kMaxSeriesTerm;
      run.columns.emplace_back(Series{1 + std::max(existing, continues ? last.as_integer() : 0)});
    } else {
      run.columns.emplace_back(Series{kFirstStandIn + existing});
    }
  }
  return run;
}

/// In a unique key made of foreign keys, later columns change more slowly, so that no pair repeats.
std::int64_t block_for(const Schema& schema, const Table& table, const ForeignKey& key, int column) {
  for (const postgres::IndexDef& index : table.storage.indexes) {
    const ForeignKey* leading = key_with_rows(schema, table, index.columns[0]);
    if (index.unique && leading != nullptr && leading != &key && std::ranges::count(index.columns, column) > 0) {
      return leading->parent->storage.row_count();
    }
  }
  return 1;
}

void point_at_parents(const Schema& schema, Table& table) {
  for (int column = 0; column < std::ssize(table.columns); ++column) {
    if (const ForeignKey* key = key_with_rows(schema, table, column)) {
      const int parent_column = key->parent_columns[std::ranges::find(key->columns, column) - key->columns.begin()];
      const std::int64_t parents = key->parent->storage.row_count();
      RowRun& run = table.storage.rows.back();
      const std::int64_t block = block_for(schema, table, *key, column);
      run.columns[column] =
          repeated(key->parent->storage.rows, parent_column, block, run.count <= parents ? 0 : parents);
    }
  }
}

void cut_to(std::vector<RowRun>& runs, std::int64_t count) {
  for (RowRun& run : runs) {
    run.count = run.vacuumed ? run.count : std::min(run.count, count);
    count -= run.vacuumed ? 0 : run.count;
  }
  std::erase_if(runs, [](const RowRun& run) { return run.count == 0; });
}

}  // namespace

RowRun run_of_literals(LiteralRows rows) {
  const auto shared = std::make_shared<const LiteralRows>(std::move(rows));
  RowRun run{.count = std::ssize(*shared)};
  for (std::size_t column = 0; column < shared->front().size(); ++column) {
    run.columns.push_back(column_of_literals(shared, column));
  }
  return run;
}

ColumnSource column_of_formula(const Expr& formula, const SlotSources& slots) {
  if (const std::optional<Datum> value = constant_in(formula)) {
    return *value;
  }
  if (const std::optional<Series> series = as_series(formula, slots)) {
    return *series;
  }
  std::vector<Slot> read;
  collect_slots(formula, read);
  SlotSources inputs;
  for (const Slot slot : read) {
    inputs.emplace(slot, slots.contains(slot) ? slots.at(slot) : ColumnSource{Datum::unknown()});
  }
  const auto registers = std::make_shared<Registers>();
  registers->slots.resize(inputs.rbegin()->first + 1);
  return [formula, inputs, registers](std::int64_t n) {
    for (const auto& [slot, source] : inputs) {
      registers->slots[slot] = initial_value(source, n);
    }
    return value_or_unknown(formula, *registers);
  };
}

ColumnSource shifted(const ColumnSource& source, std::int64_t first) {
  if (const auto* series = std::get_if<Series>(&source)) {
    return Series{series->start, series->step, series->phase + first, series->block, series->period};
  }
  if (first == 0 || std::holds_alternative<Datum>(source)) {
    return source;
  }
  return [source, first](std::int64_t n) { return initial_value(source, n + first); };
}

ColumnSource repeated(const std::vector<RowRun>& runs, int column, std::int64_t block, std::int64_t period) {
  if (runs.size() == 1 && block == 1 && period == 0) {
    return runs[0].columns[column];
  }
  const auto* series = runs.size() == 1 ? std::get_if<Series>(&runs[0].columns[column]) : nullptr;
  if (series != nullptr && series->block == 1 && series->period == 0) {
    return Series{series->at(0), series->step, 0, block, period};
  }
  return [runs, column, block, period](std::int64_t n) {
    return initial_value(runs, column, period == 0 ? n / block : n / block % period);
  };
}

void advance_sequences(Schema& schema, const Table& table, std::optional<std::size_t> only) {
  const std::int64_t rows = table.storage.row_count();
  for (int column = 0; rows > 0 && column < std::ssize(table.columns); ++column) {
    const std::optional<std::size_t> number = table.columns[column].sequence;
    const Datum last = initial_value(table.storage.rows, column, rows - 1);
    if (number && (!only || only == number) && last.is_integer() && last.as_integer() < kMaxSeriesTerm) {
      schema.sequences[*number].next = std::max(schema.sequences[*number].next, last.as_integer() + 1);
    }
  }
}

void resize_tables(Schema& schema, const std::vector<std::pair<Table*, std::int64_t>>& counts) {
  std::vector<Table*> made_up;
  for (const auto& [table, count] : counts) {
    std::vector<RowRun>& runs = table->storage.rows;
    const std::int64_t missing = count - table->storage.row_count();
    if (missing <= 0) {
      cut_to(runs, count);
      continue;
    }
    if (table->last_run_extends) {
      runs.back().count += missing;
    } else {
      runs.push_back(made_up_rows(*table, missing));
      made_up.push_back(table);
    }
    advance_sequences(schema, *table, std::nullopt);
  }
  for (Table* table : made_up) {
    point_at_parents(schema, *table);
  }
}

void complete_storage(Table& table) {
  postgres::TableDef& storage = table.storage;
  for (const postgres::IndexDef& index : storage.indexes) {
    for (const std::vector<int>* columns : {&index.columns, &index.other_columns}) {
      for (const int column : *columns) {
        table.columns[column].indexed = true;
      }
    }
  }
  const std::int64_t rows = storage.row_count();
  storage.data_bytes = 0;
  storage.column_ends.clear();
  for (int number = 0; number < std::ssize(table.columns); ++number) {
    Column& column = table.columns[number];
    // With no rows to measure, blank padding that may be null is taken to be.
    const bool is_filler = column.type.value == ValueType::kText && !column.type.varies && !column.not_null;
    const Datum sample = rows > 0    ? initial_value(storage.rows, number, rows / 2)
                         : is_filler ? Datum{}
                                     : Datum::unknown();
    storage.data_bytes = offset_after(storage.data_bytes, column.type, sample);
    column.toasted = sample.type() == Datum::Type::text && std::ssize(sample.as_text()) > kLongestInlineText;
    storage.column_ends.push_back(storage.data_bytes);
    std::int64_t first = 0;
    for (RowRun& run : storage.rows) {
      const Datum value = initial_value(run.columns[number], 0);
      column.opaque = column.opaque || is_vague(value);
      if (value.is_unknown() && column.indexed) {
        run.columns[number] = Series{kFirstStandIn + first};
      }
      first += run.count;
    }
  }
  // PostgreSQL moves values out of line until a row fits in about a quarter of a page, if it can.
  constexpr int kWidestRowBytes = 2000;
  storage.data_bytes = std::min(storage.data_bytes, kWidestRowBytes);
  for (std::size_t i = 0; i < table.indexes.size(); ++i) {
    table.indexes[i].searchable = storage.is_searchable(storage.indexes[i]);
  }
}

}  // namespace xactsim::pgsql
