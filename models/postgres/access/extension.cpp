#include "xactsim/postgres/access/extension.hpp"

#include <algorithm>

#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {
namespace {

/// Returns the first of the new pages, and offers the rest to everyone.
sim::Task<BlockNumber> add_pages(Backend& backend, Table& table, std::size_t pages, std::size_t writes) {
  backend.begin_wait(WaitEvent::data_file_extend);
  backend.charge(Cost::page_extend, static_cast<std::int64_t>(writes));
  co_await backend.process().sync();
  backend.end_wait();
  const BlockNumber first = table.extend();
  for (std::size_t page = 1; page < pages; ++page) {
    table.free_space_map().insert(table.extend());
  }
  co_return first;
}

/// Models RelationAddBlocks(): a page for each waiter, which past a few are allocated and not written.
sim::Task<BlockNumber> extend_in_bulk(Backend& backend, Table& table, LockTag tag) {
  constexpr std::size_t kMostPages = 64;
  constexpr std::size_t kMostPagesWritten = 8;
  const std::size_t pages = std::min(1 + backend.server().locks.waiters_for(tag), kMostPages);
  co_await backend.transaction().lock(tag, LockMode::exclusive);
  co_return co_await add_pages(backend, table, pages, pages > kMostPagesWritten ? 1 : pages);
}

/// Models RelationAddExtraBlocks() and its caller: one who had to wait looks for room again, and else writes many
/// pages, one at a time.
sim::Task<BlockNumber> extend_page_by_page(Backend& backend, Table& table, LockTag tag) {
  constexpr std::size_t kPagesPerWaiter = 20;
  constexpr std::size_t kMostExtraPages = 512;
  std::size_t pages = 1;
  const bool at_once = co_await backend.transaction().lock(tag, LockMode::exclusive, WaitPolicy::skip);
  if (!at_once) {
    co_await backend.transaction().lock(tag, LockMode::exclusive);
    if (const std::optional<BlockNumber> block = table.next_page_with_room()) {
      co_return *block;
    }
    pages += std::min(kPagesPerWaiter * (1 + backend.server().locks.waiters_for(tag)), kMostExtraPages);
  }
  co_return co_await add_pages(backend, table, pages, pages);
}

}  // namespace

sim::Task<BlockNumber> extend_relation(Backend& backend, Table& table) {
  Server& server = backend.server();
  if (!server.has_table(table.id())) {  // Nobody else can see a temporary table.
    co_return co_await add_pages(backend, table, 1, 1);
  }
  const LockTag tag = LockTag::of_extension(table.id());
  sim::Task<BlockNumber> extension =
      server.version.extends_in_bulk ? extend_in_bulk(backend, table, tag) : extend_page_by_page(backend, table, tag);
  const BlockNumber block = co_await extension;
  co_await server.locks.release(backend, tag, LockMode::exclusive);
  co_return block;
}

}  // namespace xactsim::postgres
