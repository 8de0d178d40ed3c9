// A lock at which waiters spin for as long as that has lately paid there: `--set strategy.lwlock=adaptive`.

#include <algorithm>

#include "xactsim/cli/program.hpp"
#include "xactsim/postgres/lock/lwlock_algorithm.hpp"
#include "xactsim/postgres/lock/spin_delay.hpp"
#include "xactsim/postgres/server.hpp"

namespace {

using namespace xactsim;
using namespace xactsim::postgres;

class AdaptiveLock final : public LwLockAlgorithm {
 public:
  explicit AdaptiveLock(Server& server)
      : most_spins_{static_cast<int>(server.config.strategy.switches.at("adaptive.most_spins"))},
        refusals_{server.declared_counter("refusals")},
        spared_sleeps_{server.declared_counter("spared_sleeps")} {}

  sim::Task<bool> wait(Backend& backend, LwLock& lock, LwMode mode, LwMode queue_as) override {
    const int patience = std::min(lock.design_state.get<Patience>().spins, most_spins_);
    SpinDelay spin{backend, lock};
    for (int turn = 0; turn < patience && !lock.is_grantable(mode); ++turn) {
      co_await spin.pause();
    }
    bool acquired = false;
    if (lock.is_grantable(mode)) {
      acquired = co_await attempt(backend, lock, mode);
    }
    // It lies on the lock's cache line, so a change costs a move of that.
    int& spins = lock.design_state.get<Patience>().spins;
    if (const int learnt = std::clamp(acquired ? 2 * spins : spins - 1, 1, most_spins_); learnt != spins) {
      spins = learnt;
      backend.process().store(lock.line(), Symbol::lwlock_attempt);
    }
    ++refusals_;
    if (acquired) {
      ++spared_sleeps_;
      co_return true;
    }
    co_return co_await LwLockAlgorithm::wait(backend, lock, mode, queue_as);
  }

 private:
  struct Patience {
    int spins = 64;
  };

  int most_spins_;
  std::int64_t& refusals_;
  std::int64_t& spared_sleeps_;
};

}  // namespace

int main(int argc, char** argv) {
  auto registry = strategies::Registry::built_in();
  registry.add(
      {.name = "adaptive",
       .summary = "a waiter spins before it queues, for longer where that has paid",
       .switches = {{"most_spins", "the longest that a waiter spins, in looks at the lock", false, 64, 1, 1000}},
       .declares = {.counters = {"refusals", "spared_sleeps"},
                    .ratios = {{"spared_share", "spared_sleeps", "refusals"}}},
       .lwlock_algorithm = [](Server& server, WaitEvent /*tranche*/) {
         return std::make_shared<AdaptiveLock>(server);
       }});
  return cli::run_program(argc, argv, registry);
}
