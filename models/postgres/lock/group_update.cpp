#include "xactsim/postgres/lock/group_update.hpp"

namespace xactsim::postgres {

sim::Task<bool> GroupUpdate::join(Backend& backend, const Outcome& request) {
  co_await backend.process().atomic(line_, Symbol::end_transaction);
  backend.proc.group_request = &request;
  members_.push_back(&backend);
  if (members_.size() == 1) {
    co_return true;
  }
  backend.begin_wait(event_);
  do {
    co_await backend.process().block();
  } while (backend.proc.group_request != nullptr);
  backend.end_wait();
  co_return false;
}

sim::Task<std::vector<Backend*>> GroupUpdate::detach(Backend& leader) {
  co_await leader.process().atomic(line_, Symbol::end_transaction);
  // Each follower's request is in its own PGPROC, on a line that its core last wrote.
  leader.process().charge_to(Symbol::end_transaction, Cost::cache_line_transfer,
                             static_cast<std::int64_t>(members_.size()) - 1);
  co_return std::exchange(members_, {});
}

void GroupUpdate::wake(Backend& leader, const std::vector<Backend*>& members) {
  for (Backend* member : members) {
    member->proc.group_request = nullptr;
    if (member != &leader) {
      leader.process().wake(member->process());
    }
  }
}

}  // namespace xactsim::postgres
