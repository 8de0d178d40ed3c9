#include "xactsim/workload/clients/backend_clock.hpp"

namespace xactsim::workload {

BackendTime BackendClock::reading() const {
  const sim::Instant now = simulator_.now();
  BackendTime time{.length_s = sim::to_seconds(now.since_start()), .wait_s = finished_waits_};
  for (const Connection& connection : connections_) {
    postgres::Backend& backend = connection.backend();
    time.cpu_s += sim::to_seconds(backend.process().cpu_time());
    if (backend.wait_event() != postgres::WaitEvent::none && backend.waiting_since() < now) {
      time.wait_s[static_cast<std::size_t>(backend.wait_event())] += sim::to_seconds(now - backend.waiting_since());
    }
  }
  return time;
}

void BackendClock::start() {
  if (!at_start_) {
    at_start_ = reading();
  }
}

void BackendClock::stop() {
  earlier_stretches_ = total();
  at_start_.reset();
}

void BackendClock::reset() {
  earlier_stretches_ = {};
  if (at_start_) {
    at_start_ = reading();
  }
}

BackendTime BackendClock::total() const {
  BackendTime sum = earlier_stretches_;
  if (at_start_) {
    const BackendTime now = reading();
    sum.length_s += now.length_s - at_start_->length_s;
    sum.cpu_s += now.cpu_s - at_start_->cpu_s;
    for (std::size_t event = 0; event < sum.wait_s.size(); ++event) {
      sum.wait_s[event] += now.wait_s[event] - at_start_->wait_s[event];
    }
  }
  return sum;
}

}  // namespace xactsim::workload
