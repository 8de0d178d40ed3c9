// The SQL layer's own SourceText and SchemaSource of 0.1.0, and a Database that takes them.
#pragma once

#include "xactsim/sql/sql.hpp"

namespace xactsim::workload::sql {

struct SourceText {
  std::string file;
  int line = 1;
  std::string text;

  static SourceText from_source(const pgsql::SourceText& source) { return {source.file, source.line, source.text}; }
  operator pgsql::SourceText() const { return {file, text, line}; }
};

struct SchemaSource {
  std::int64_t pgbench_scale = 0;
  std::vector<SourceText> files;
  std::map<std::string, std::int64_t> rows;
};

class Database : public pgsql::Database {
 public:
  explicit Database(const SchemaSource& source)
      : pgsql::Database{{source.pgbench_scale, std::nullopt, source.rows},
                        std::vector<pgsql::SourceText>(source.files.begin(), source.files.end())} {}

  const pgsql::Command& compile(const SourceText& source, const pgsql::VariableLookup& variables) {
    return pgsql::Database::compile(source, variables);
  }
};

}  // namespace xactsim::workload::sql
