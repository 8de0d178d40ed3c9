#include "xactsim/postgres/transam/slru.hpp"

#include "xactsim/postgres/server.hpp"
#include "xactsim/postgres/transam/slru_policy.hpp"

namespace xactsim::postgres {
namespace {

std::shared_ptr<SlruPolicy> policy_for(Server& server, const SlruOptions& options) {
  const SlruPolicyFactory& factory = server.config.strategy.slru_policy;
  const std::shared_ptr<SlruPolicy> own = factory ? factory(server, options.kind) : nullptr;
  return own ? own : std::make_shared<SlruPolicy>();
}

}  // namespace

Slru::Bank::Bank(const SlruOptions& options, std::uint64_t number, int size, std::uint64_t first_buffer)
    : lock{options.lock_tranche, number},
      page_lines(line_of(size - 1) + 1),
      state_lines(page_lines),
      stamp_lines(page_lines) {
  slots.reserve(size);
  for (int slot = 0; slot < size; ++slot) {
    slots.emplace_back(options.buffer_tranche, first_buffer + slot);
  }
}

Slru::Slru(Server& server, const SlruOptions& options)
    : stats_{server.stats.of(options.kind)},
      kind_{options.kind},
      policy_{policy_for(server, options)},
      syncs_evicted_pages_{options.durable && server.version.syncs_evicted_pages && server.config.settings.fsync != 0},
      latest_page_{options.current_page + options.current_pages - 1},
      observer_{server.observer} {
  const int bank_size =
      server.config.strategy.slru_bank_size.value_or(server.version.slru_banks ? 16 : options.buffers);
  const int banks = std::max(options.buffers / bank_size, 1);
  for (int bank = 0, buffer = 0; bank < banks; ++bank) {
    const int size = (options.buffers + bank) / banks;
    banks_.emplace_back(options, banks > 1 ? bank : LwLockId::kUnnumbered, size, std::exchange(buffer, buffer + size));
  }
  for (SlruPage page = options.current_page; page <= latest_page_; ++page) {
    pages_on_disk_.insert(page);
    std::vector<Slot>& slots = bank_of(page).slots;
    if (const auto free = std::ranges::find(slots, State::empty, &Slot::state); free != slots.end()) {
      free->page = page;
      free->state = State::valid;
    }
  }
}

Slru::Slot* Slru::find(Bank& bank, SlruPage page) {
  for (Slot& slot : bank.slots) {
    if (slot.page == page && slot.state != State::empty) {
      return &slot;
    }
  }
  return nullptr;
}

std::size_t Slru::last_searched(const Bank& bank, const Slot* found) {
  return found != nullptr ? bank.number_of(*found) : bank.slots.size() - 1;
}

void Slru::set_state(Backend& backend, Bank& bank, Slot& slot, State state) {
  const std::size_t line = Bank::line_of(bank.number_of(slot));
  if (state == State::reading) {
    backend.process().store(bank.page_lines[line], Symbol::slru);
  }
  slot.state = state;
  backend.process().store(bank.state_lines[line], Symbol::slru);
}

void Slru::use(Backend& backend, Bank& bank, Slot& slot) const {
  policy_->touch(backend, bank, slot);
  backend.process().read(slot.data_line, Symbol::slru);
}

void Slru::observe_read(const Backend& backend, SlruPage page) const {
  if (observer_ != nullptr) {
    observer_->slru_page_read(backend, kind_, page,
                              pages_on_disk_.contains(page) ? SlruPageFate::exists
                              : page < cutoff_              ? SlruPageFate::truncated
                                                            : SlruPageFate::never_written);
  }
}

bool Slru::hit(Backend& backend, SlruPage page) {
  Bank& bank = bank_of(page);
  Slot* slot = find(bank, page);
  policy_->pay_for_lookup(backend, bank, last_searched(bank, slot));
  if (slot == nullptr || slot->state == State::reading) {
    return false;
  }
  ++stats_.blks_hit;
  use(backend, bank, *slot);
  return true;
}

bool Slru::hit_without_lock(Backend& backend, SlruPage page) {
  observe_read(backend, page);
  const bool is_hit = hit(backend, page);
  backend.charge(Cost::slru_entry, is_hit ? 1 : 0);
  return is_hit;
}

// Each costs what the first of them does, as the lines are now in this core's cache.
void Slru::hit_again(Backend& backend, SlruPage page, std::int64_t times) {
  if (times > 0) {
    const sim::Duration before = backend.process().cpu_time();
    stats_.blks_hit += times - (hit(backend, page) ? 1 : 0);
    backend.process().charge_again(Symbol::slru, (backend.process().cpu_time() - before) * (times - 1));
  }
}

sim::Task<> Slru::read_page_shared(Backend& backend, SlruPage page) {
  LwLock& lock = lock_for(page);
  while (!hit_without_lock(backend, page)) {
    co_await lock.release(backend);
    co_await lock_page(backend, page);
    co_await lock.release(backend);
    co_await lock.acquire(backend, LwMode::shared);
  }
}

sim::Task<bool> Slru::begin_read(Backend& backend, SlruPage page) { return policy_->read(backend, *this, page); }

sim::Task<> Slru::read_page_read_only(Backend& backend, SlruPage page) { co_await read_under_lock(backend, page); }

sim::Task<bool> Slru::read_under_lock(Backend& backend, SlruPage page) {
  observe_read(backend, page);
  LwLock& lock = lock_for(page);
  // Some of a lookup's work is outside the lock. How much varies, or backends would fall into a lock step.
  machine::Process& process = backend.process();
  const sim::Duration work = process.machine().time_of(Cost::slru_entry);
  const auto outside = std::chrono::duration_cast<sim::Duration>(work * process.machine().random().uniform());
  process.charge_time(Symbol::slru, outside);
  co_await lock.acquire(backend, LwMode::shared);
  if (hit(backend, page)) {
    process.charge_time(Symbol::slru, work - outside);
    co_return true;
  }
  co_await lock.release(backend);
  co_await lock.acquire(backend, LwMode::exclusive);
  co_await fetch(backend, page, true);
  co_return true;
}

sim::Task<> Slru::lock_page(Backend& backend, SlruPage page, bool write_ok) {
  observe_read(backend, page);
  co_await lock_for(page).acquire(backend, LwMode::exclusive);
  co_await fetch(backend, page, write_ok);
}

sim::Task<> Slru::read_page(Backend& backend, SlruPage page, bool write_ok) {
  observe_read(backend, page);
  return fetch(backend, page, write_ok);
}

sim::Task<> Slru::fetch(Backend& backend, SlruPage page, bool write_ok) {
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

/// Models SlruSelectLRUPage(): the page's own slot, or a clean one to reuse.
sim::Task<Slru::Slot*> Slru::select_slot(Backend& backend, Bank& bank, SlruPage page) {
  for (;;) {
    Slot* slot = find(bank, page);
    policy_->pay_for_search(backend, bank, last_searched(bank, slot));
    if (slot != nullptr) {
      co_return slot;
    }
    Slot& victim = policy_->choose_victim(backend, bank, latest_page_);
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
    if (observer_ != nullptr) {
      pages_on_disk_.insert(page);
    }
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
  cutoff_ = std::max(cutoff_, std::min(cutoff, latest_page_));
  if (observer_ != nullptr && std::erase_if(pages_on_disk_, [&](SlruPage page) { return page < cutoff_; }) > 0) {
    observer_->slru_truncated();
  }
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
