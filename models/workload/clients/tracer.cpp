#include "xactsim/workload/clients/tracer.hpp"

#include <algorithm>

namespace xactsim::workload {

void Tracer::follow(const postgres::Backend& backend, std::size_t group, int connection) {
  tracks_[&backend] = {group, connection};
}

void Tracer::record(const postgres::Backend& backend, bool is_wait, std::string_view name, sim::Instant from,
                    sim::Instant to) {
  constexpr std::size_t kLongestName = 120;
  if (!origin_ || spans_.size() >= window_.max_spans) {
    return;
  }
  const sim::Duration start = std::max(from - *origin_, window_.from);
  const sim::Duration end = std::min(to - *origin_, window_.from + window_.length);
  if (const auto track = tracks_.find(&backend); start < end && track != tracks_.end()) {
    const auto [group, connection] = track->second;
    spans_.push_back({group, connection, is_wait, std::string{name.substr(0, kLongestName)}, start, end - start});
  }
}

void Tracer::waited(const postgres::Backend& backend, postgres::WaitEvent event, sim::Instant from, sim::Instant to) {
  record(backend, true, postgres::name_of(event, version_), from, to);
}

}  // namespace xactsim::workload
