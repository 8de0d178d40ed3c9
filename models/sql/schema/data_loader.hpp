// A schema's INSERT, COPY, UPDATE and DELETE, applied to the formulas of the initial rows.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "xactsim/sql/plan/context.hpp"
#include "xactsim/sql/schema/initial_rows.hpp"

namespace xactsim::pgsql {

/// Its functions throw sim::InputError.
class DataLoader {
 public:
  explicit DataLoader(Program& program) : program_{program} {}

  /// INSERT, UPDATE or DELETE.
  void write(const std::string& file, const Node& statement);
  void copy(const std::string& file, const Node& statement, const std::vector<std::string>& lines);
  /// The names of a SELECT's columns.
  std::vector<std::string> columns_of(const std::string& file, const Node& select);
  /// SELECT setval(...), as pg_dump writes it. False for any other SELECT.
  bool set_sequence(const std::string& file, const Node& select);
  /// Turns the literal rows gathered so far into runs. Call before anything else looks at the tables.
  void flush();

 private:
  struct Product;

  Context new_context(const std::string& file);
  Datum literal(const Expr& expr);
  postgres::RowRun rows_of(const Query& query, const Source& source);
  Product product_of(const Query& query, Slot row_number);
  void insert(const Query& query, Table& table, Slot row_number);
  void change(const Query& query, Table& table, Slot row_number);

  Program& program_;
  Parts parts_;
  std::map<Table*, LiteralRows> pending_;
};

}  // namespace xactsim::pgsql
