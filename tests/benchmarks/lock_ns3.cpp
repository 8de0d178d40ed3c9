// ns-3 has no processes, so the model is two callbacks. The third argument names the scheduler.
#include <ns3/core-module.h>

#include <deque>

#include "lock_model.hpp"

namespace {

class LockedResource {
 public:
  explicit LockedResource(LockModel& model) : model_{model} {}

  void think() { ns3::Simulator::Schedule(ns3::Time{model_.think_ps()}, &LockedResource::arrive, this); }

 private:
  void arrive() {
    arrivals_.push_back(ns3::Simulator::Now());
    if (arrivals_.size() == 1) {
      hold();
    }
  }

  void hold() {
    model_.count_cycle((ns3::Simulator::Now() - arrivals_.front()).GetTimeStep());
    ns3::Simulator::Schedule(ns3::Time{LockModel::kHoldPs}, &LockedResource::release, this);
  }

  void release() {
    arrivals_.pop_front();
    think();
    if (!arrivals_.empty()) {
      hold();
    }
  }

  LockModel& model_;
  std::deque<ns3::Time> arrivals_;
};

}  // namespace

int main(int argc, char** argv) {
  LockModel model{argc, argv};
  ns3::Time::SetResolution(ns3::Time::PS);
  ns3::Simulator::SetScheduler(ns3::ObjectFactory{argc > 3 ? argv[3] : "ns3::MapScheduler"});
  LockedResource resource{model};
  for (int number = 0; number < model.processes(); ++number) {
    resource.think();
  }
  ns3::Simulator::Stop(ns3::Time{model.length_ps()});
  model.start_clock();
  ns3::Simulator::Run();
  model.report();
  ns3::Simulator::Destroy();
}
