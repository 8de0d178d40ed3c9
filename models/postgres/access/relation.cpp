#include "xactsim/postgres/heap/table.hpp"
#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {
namespace {

/// Creating or dropping a small table writes about this many catalog rows and index entries.
constexpr std::int64_t kCatalogRecords = 40;
constexpr std::uint64_t kCatalogRecordBytes = 90;

sim::Task<> log_catalog_changes(Backend& backend, TableId relation) {
  co_await backend.transaction().current_xid();
  co_await backend.transaction().lock(LockTag::of_relation(relation), LockMode::access_exclusive);
  backend.charge(Cost::create_table);
  WalPayload record = CatalogRecords{kCatalogRecords};
  co_await backend.server().wal.insert(backend, kCatalogRecords * kCatalogRecordBytes, std::move(record));
}

}  // namespace

Table& open_table(Backend& backend, TableId id) { return backend.server().table(id); }

std::shared_ptr<Table> make_temp_table(Backend& backend, const TableDef& def) {
  return std::make_shared<Table>(backend.server().new_relation_id(), def, false);
}

sim::Task<TableId> log_create_relation(Backend& backend) {
  const TableId relation = backend.server().new_relation_id();
  co_await log_catalog_changes(backend, relation);
  co_return relation;
}

sim::Task<> log_drop_relation(Backend& backend, TableId relation) { return log_catalog_changes(backend, relation); }

std::int64_t capacity_in_rows(const Table& table) {
  return std::int64_t{table.block_count()} * table.layout().rows_per_page();
}

Values fetch_values(const Table& table, Tid tid) { return table.values(tid); }

}  // namespace xactsim::postgres
