#include "xactsim/postgres/transam/slru.hpp"

#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {
namespace {

constexpr std::size_t kSlotsPerLine = 16;

}  // namespace

Slru::Bank::Bank(const SlruOptions& options, int size)
    : lock{options.lock_tranche},
      slots(size, Slot{options.buffer_tranche}),
      page_lines((size - 1) / kSlotsPerLine + 1),
      state_lines(page_lines),
      stamp_lines(page_lines) {}

Slru::Slru(Server& server, const SlruOptions& options)
    : stats_{server.stats.of(options.kind)},
      hashed_lookup_{options.hashed_lookup},
      syncs_evicted_pages_{options.durable && server.version.syncs_evicted_pages && server.config.settings.fsync != 0},
      latest_page_{options.current_page} {
  const int bank_size = server.version.slru_banks ? std::min(16, options.buffers) : options.buffers;
  banks_.assign(options.buffers / bank_size, Bank{options, bank_size});
  Slot& first = bank_of(latest_page_).slots.front();
  first.page = latest_page_;
  first.state = State::valid;
}

Slru::Slot* Slru::find(Bank& bank, SlruPage page) {
  for (Slot& slot : bank.slots) {
    if (slot.page == page && slot.state != State::empty) {
      return &slot;
    }
  }
  return nullptr;
}

Slru::Slot* Slru::search(Backend& backend, Bank& bank, SlruPage page) const {
  Slot* slot = find(bank, page);
  const std::size_t last = slot != nullptr ? bank.number_of(*slot) : bank.slots.size() - 1;
  for (std::size_t line = hashed_lookup_ ? last / kSlotsPerLine : 0; line <= last / kSlotsPerLine; ++line) {
    backend.process().read(bank.page_lines[line], Symbol::slru);
  }
  backend.process().read(bank.state_lines[last / kSlotsPerLine], Symbol::slru);
  if (hashed_lookup_) {
    backend.charge(Cost::slru_hash_lookup);
  } else {
    backend.charge(Cost::slru_slot, static_cast<std::int64_t>(last) + 1);
  }
  return slot;
}

void Slru::set_state(Backend& backend, Bank& bank, Slot& slot, State state) {
  const std::size_t line = bank.number_of(slot) / kSlotsPerLine;
  if (state == State::reading) {
    backend.process().store(bank.page_lines[line], Symbol::slru);
  }
  slot.state = state;
  backend.process().store(bank.state_lines[line], Symbol::slru);
}

/// Models SlruRecentlyUsed(): repeated hits on one page write nothing.
void Slru::use(Backend& backend, Bank& bank, Slot& slot) const {
  machine::Process& process = backend.process();
  machine::CacheLine& stamp_line = bank.stamp_lines[bank.number_of(slot) / kSlotsPerLine];
  if (slot.used_at != bank.clock) {
    slot.used_at = ++bank.clock;
    process.store(bank.clock_line, Symbol::slru);
    process.store(stamp_line, Symbol::slru);
  } else {
    process.read(bank.clock_line, Symbol::slru);
    process.read(stamp_line, Symbol::slru);
  }
  process.read(slot.data_line, Symbol::slru);
}

sim::Task<> Slru::read_page_read_only(Backend& backend, SlruPage page) {
  Bank& bank = bank_of(page);
  // Some of a lookup's work is outside the lock. How much varies, or backends would fall into a lock step.
  machine::Process& process = backend.process();
  const sim::Duration work = process.machine().time_of(Cost::slru_entry);
  const sim::Duration outside = sim::from_seconds(sim::to_seconds(work) * process.machine().random().uniform());
  process.charge_time(Symbol::slru, outside);
  co_await bank.lock.acquire(backend, LwMode::shared);
  Slot* slot = search(backend, bank, page);
  if (slot != nullptr && slot->state != State::reading) {
    ++stats_.blks_hit;
    use(backend, bank, *slot);
    process.charge_time(Symbol::slru, work - outside);
    co_return;
  }
  co_await bank.lock.release(backend);
  co_await lock_page(backend, page);
}

sim::Task<> Slru::lock_page(Backend& backend, SlruPage page, bool write_ok) {
  co_await lock_for(page).acquire(backend, LwMode::exclusive);
  co_await read_page(backend, page, write_ok);
}

sim::Task<> Slru::read_page(Backend& backend, SlruPage page, bool write_ok) {
  Bank& bank = bank_of(page);
  for (;;) {
    Slot* slot = co_await select_slot(backend, bank, page);
    if (slot->page != page || slot->state == State::empty) {
      slot->page = page;
      co_await transfer(backend, bank, *slot, State::reading, false);
      ++stats_.blks_read;
    } else if (slot->state == State::reading || (slot->state == State::writing && !write_ok)) {
      co_await wait_for_io(backend, bank, *slot);
      continue;
    } else {
      ++stats_.blks_hit;
    }
    use(backend, bank, *slot);
    backend.charge(Cost::slru_entry);
    co_return;
  }
}

void Slru::modify(Backend& backend, SlruPage page, std::int64_t entries) {
  Bank& bank = bank_of(page);
  Slot& slot = *find(bank, page);
  slot.dirty = true;
  backend.process().store(slot.data_line, Symbol::slru);
  backend.charge(Cost::slru_entry, entries - 1);
}

/// An empty slot; else the least recently used one with no I/O; else the one whose I/O is oldest.
Slru::Slot& Slru::least_recently_used(Bank& bank) const {
  Slot* best = nullptr;
  std::uint64_t least = 0;
  for (Slot& slot : bank.slots) {
    if (slot.state == State::empty) {
      return slot;
    }
    const std::uint64_t rank =
        std::uint64_t{slot.page == latest_page_} << 63 | std::uint64_t{slot.state != State::valid} << 62 | slot.used_at;
    if (best == nullptr || rank < least || (rank == least && slot.page < best->page)) {
      best = &slot;
      least = rank;
    }
  }
  return *best;
}

/// Models SlruSelectLRUPage(): the page's own slot, or a clean one to reuse.
sim::Task<Slru::Slot*> Slru::select_slot(Backend& backend, Bank& bank, SlruPage page) {
  for (;;) {
    if (Slot* slot = search(backend, bank, page)) {
      co_return slot;
    }
    ++bank.clock;
    backend.charge(Cost::slru_slot, std::ssize(bank.slots));
    backend.process().store(bank.clock_line, Symbol::slru);
    for (std::size_t line = 0; line < bank.stamp_lines.size(); ++line) {
      backend.process().read(bank.state_lines[line], Symbol::slru);
      backend.process().read(bank.stamp_lines[line], Symbol::slru);
    }
    Slot& victim = least_recently_used(bank);
    if (victim.state == State::reading || victim.state == State::writing) {
      co_await wait_for_io(backend, bank, victim);
    } else if (victim.dirty) {
      co_await transfer(backend, bank, victim, State::writing, true);
    } else {
      co_return &victim;
    }
  }
}

/// Models SimpleLruWaitIO().
sim::Task<> Slru::wait_for_io(Backend& backend, Bank& bank, Slot& slot) {
  co_await bank.lock.release(backend);
  co_await slot.io_lock.acquire(backend, LwMode::shared);
  co_await slot.io_lock.release(backend);
  co_await bank.lock.acquire(backend, LwMode::exclusive);
}

/// Reads or writes a slot with the bank's lock released. The kernel's cache serves it, so the time is CPU time.
sim::Task<> Slru::transfer(Backend& backend, Bank& bank, Slot& slot, State direction, bool evicting) {
  const bool writing = direction == State::writing;
  set_state(backend, bank, slot, direction);
  slot.dirty = false;
  co_await slot.io_lock.acquire(backend, LwMode::exclusive);
  co_await bank.lock.release(backend);

  backend.begin_wait(writing ? WaitEvent::slru_write : WaitEvent::slru_read);
  backend.charge(writing ? Cost::page_write : Cost::page_read);
  backend.end_wait();
  if (!writing) {
    slot.data_line = {.owner = backend.process().core()};
  }
  stats_.blks_written += writing ? 1 : 0;
  if (evicting && syncs_evicted_pages_) {
    co_await backend.sleep(backend.process().machine().time_of(Cost::fsync), WaitEvent::slru_sync);
  }

  co_await bank.lock.acquire(backend, LwMode::exclusive);
  set_state(backend, bank, slot, State::valid);
  co_await slot.io_lock.release(backend);
}

sim::Task<> Slru::zero_pages(Backend& backend, SlruPage first, int count) {
  const SlruPage end = first + count;
  for (SlruPage page = first; page < end; ++page) {
    Bank& bank = bank_of(page);
    if (page == first || &bank != &bank_of(page - 1)) {
      co_await bank.lock.acquire(backend, LwMode::exclusive);
    }
    Slot* slot = co_await select_slot(backend, bank, page);
    slot->page = page;
    set_state(backend, bank, *slot, slot->state == State::empty ? State::valid : slot->state);
    slot->dirty = true;
    latest_page_ = page;
    ++stats_.blks_zeroed;
    backend.charge(Cost::slru_zero_page);
    use(backend, bank, *slot);
    if (page + 1 == end || &bank != &bank_of(page + 1)) {
      co_await bank.lock.release(backend);
    }
  }
}

sim::Task<> Slru::write_all(Backend& backend) {
  ++stats_.flushes;
  for (Bank& bank : banks_) {
    co_await bank.lock.acquire(backend, LwMode::exclusive);
    for (Slot& slot : bank.slots) {
      if (slot.dirty && slot.state == State::valid) {
        co_await transfer(backend, bank, slot, State::writing, false);
      }
    }
    co_await bank.lock.release(backend);
  }
}

sim::Task<> Slru::truncate(Backend& backend, SlruPage cutoff) {
  ++stats_.truncates;
  for (Bank& bank : banks_) {
    co_await bank.lock.acquire(backend, LwMode::exclusive);
    for (Slot& slot : bank.slots) {
      if (slot.state == State::valid && !slot.dirty && slot.page < std::min(cutoff, latest_page_)) {
        slot.state = State::empty;
      }
    }
    co_await bank.lock.release(backend);
  }
}

}  // namespace xactsim::postgres
