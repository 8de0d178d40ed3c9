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
    case Kind::failures:
      return "transactions of " + subject + " fail or come late, which windows would miscount";
    case Kind::near_highest_rate:
      return subject + " is close to the highest rate that it can keep";
    case Kind::writes_needed:
      return "most of its transactions sleep, or change the size of a table that it depends on";
    case Kind::sampling_off:
      return "sampling is off";
    case Kind::standby:
      return "the standby must replay every write";
    case Kind::drifting_column:
      return "it both changes " + subject + " and acts on it, so what it does may drift";
    case Kind::multixacts:
      return "its writes make MultiXacts, which can't be skipped";
    case Kind::old_xids:
      return "its snapshots look up too many old xids for writes to be skipped";
    case Kind::unseen_growth:
      return "a group that is too light to sample changes the size of " + subject;
  }
  return {};
}

}  // namespace xactsim::sampling
