#include "xactsim/sampling/obstacle.hpp"

namespace xactsim::sampling {

std::string Obstacle::text() const {
  switch (kind) {
    case Kind::changes_often:
      return "its load changes too often";
    case Kind::outlasts_window:
      return "some of its transactions outlast a window";
    case Kind::uneven:
      return "its throughput is too uneven";
    case Kind::rare_script:
      return "a script of " + subject + " is too rare for windows to hold it";
    case Kind::rare_branch:
      return "a branch or loop of " + subject + " may seldom do far more than usual, which windows would miss";
    case Kind::deadlocks:
      return subject + " locks rows in no fixed order, and windows would miss a deadlock";
    case Kind::may_fail:
      return subject + " writes under REPEATABLE READ or limits its waits, and windows would miss a failure";
    case Kind::serializable:
      return subject + " is SERIALIZABLE beside a writer that is too, and windows would miss a failure";
    case Kind::may_be_refused:
      return subject + " may find max_connections reached, and windows would miss a refusal";
    case Kind::holds_locks:
      return subject + " locks a table or sleeps with rows locked, and windows would miss who waits for it";
    case Kind::near_time_limit:
      return "transactions of " + subject + " come near a timeout or latency limit";
    case Kind::failures:
      return "transactions of " + subject + " fail or come late, which windows would miscount";
    case Kind::near_highest_rate:
      return subject + " is close to the highest rate that it can keep";
    case Kind::writes_needed:
      return "most of its transactions sleep, or change the size of a table that it depends on";
    case Kind::sampling_off:
      return "sampling is off";
    case Kind::standby:
      return "the standby has queries or can hardly keep up, and so must replay every write";
    case Kind::drifting_column:
      return "it both changes " + subject + " and acts on it, so what it does may drift";
    case Kind::old_xids:
      return "it looks up too many old xids or MultiXacts for writes to be skipped";
    case Kind::unseen_growth:
      return "a group that is too light to sample changes the size of " + subject;
  }
  return {};
}

}  // namespace xactsim::sampling
