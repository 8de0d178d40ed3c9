#include "xactsim/app/scenario/observed.hpp"

namespace xactsim::app {
namespace {

std::optional<double> observed_rate(const Json& value) {
  return value.is_null() ? std::nullopt : std::optional{value.as_number(0)};
}

}  // namespace

Observed read_observed(const Json& block) {
  block.allow_keys({"server", "tps", "xids_per_s", "multixacts_per_s", "slru", "active_sessions"});
  Observed observed{.tps = observed_rate(block["tps"]),
                    .xids_per_s = observed_rate(block["xids_per_s"]),
                    .multixacts_per_s = observed_rate(block["multixacts_per_s"])};
  if (!block["server"].is_null() && block["server"].as_choice({"primary", "standby"}) == "standby") {
    observed.server = workload::Target::kStandby;
  }

  std::vector<std::string> slrus;
  for (std::size_t kind = 0; kind < postgres::kSlruCount; ++kind) {
    const Json& rates = block["slru"][slrus.emplace_back(name_of(static_cast<postgres::SlruKind>(kind)))];
    rates.allow_keys({"blks_hit_per_s", "blks_read_per_s"});
    observed.slru.at(kind) = {observed_rate(rates["blks_hit_per_s"]), observed_rate(rates["blks_read_per_s"])};
  }
  block["slru"].allow_keys(slrus);

  if (const Json& sessions = block["active_sessions"]; !sessions.is_null()) {
    observed.active_sessions.emplace();
    for (const auto& [state, count] : sessions.members()) {
      (*observed.active_sessions)[state] = count.as_number(0);
    }
  }
  return observed;
}

}  // namespace xactsim::app
