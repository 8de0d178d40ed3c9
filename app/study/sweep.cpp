#include "xactsim/app/study/sweep.hpp"

#include <fmt/core.h>

#include <boost/crc.hpp>
#include <map>
#include <mutex>
#include <ostream>
#include <set>

#include "xactsim/app/study/folder.hpp"
#include "xactsim/app/study/parallel.hpp"
#include "xactsim/app/study/progress.hpp"
#include "xactsim/app/text/words.hpp"

namespace xactsim::app {
namespace {

using Crc64 = boost::crc_optimal<64, 0x42F0E1EBA9EA3693, ~std::uint64_t{}, ~std::uint64_t{}, true, true>;

class SweepRun {
 public:
  SweepRun(const Scenario& base, const SweepPlan& plan, const SweepOptions& options, std::ostream& log)
      : base_{base}, plan_{plan}, options_{options}, log_{log} {}

  std::size_t run(const std::function<void(const Json&)>& on_result) {
    const std::string fingerprint = check_points();
    if (options_.folder) {
      folder_ = SweepFolder::create(*options_.folder, SweepFolder::manifest_for(base_.name, plan_, fingerprint));
    }
    Progress progress{log_, options_.show_progress, queue_.size()};
    std::map<std::size_t, Outcome> waiting;  // Finished before an earlier point was.
    std::size_t next = 0;
    std::size_t kept = 0;
    std::mutex mutex;
    for_each_index(queue_.size(), options_.jobs, [&](std::size_t position) {
      Outcome outcome = outcome_of(queue_[position]);
      const bool simulated = !outcome.kept;
      const std::scoped_lock lock{mutex};
      progress.clear();
      kept += simulated ? 0 : 1;
      waiting.emplace(position, std::move(outcome));
      for (; waiting.contains(next); waiting.erase(next++)) {
        if (const Outcome& ready = waiting.at(next); ready.result) {
          on_result(*ready.result);
        } else {
          report_failure(queue_[next], ready.error);
        }
      }
      progress.advance(simulated);
    });
    progress.clear();
    if (kept > 0) {
      log_ << fmt::format("xactsim: resumed; {} of {} points were already done\n", kept, queue_.size());
    }
    return failed_;
  }

 private:
  struct Outcome {
    std::optional<Json> result;
    std::string error;
    bool kept = false;
  };

  /// Loads every point, so that a slip in the last shows at once, and sums up all that the results depend on.
  std::string check_points() {
    Crc64 checksum;
    const auto add = [&](const std::string& text) { checksum.process_bytes(text.c_str(), text.size() + 1); };
    add(fmt::format("{} {}", options_.repeats.seeds, options_.repeats.precision));
    std::map<std::size_t, sim::InputError> invalid;
    for (std::size_t index = 0; index < plan_.size(); ++index) {
      try {
        const Scenario scenario = base_.with(plan_.overrides_at(index));
        add(scenario.document.dump());
        for (const auto& file : scenario.embedded) {
          add(file.second);
        }
        if (options_.shard.owns(index)) {
          queue_.push_back(index);
        }
      } catch (const sim::InputError& error) {
        invalid.emplace(index, error);
      }
    }
    if (invalid.size() == plan_.size()) {
      throw sim::InputError{invalid.begin()->second};
    }
    for (const auto& [index, error] : invalid) {
      if (options_.shard.owns(index)) {
        report_failure(index, error.what());
      }
    }
    return fmt::format("{:016x}", checksum.checksum());
  }

  Outcome outcome_of(std::size_t index) const {
    Outcome outcome{.result = folder_ ? folder_->load(index) : std::nullopt};
    outcome.kept = outcome.result.has_value();
    if (outcome.kept) {
      return outcome;
    }
    try {
      const Scenario scenario = base_.with(plan_.overrides_at(index));
      const Json measured = measured_json(scenario, measure_seeds(scenario, options_.repeats, 1));
      outcome.result = Json::object({{"format", measured["format"]}, {"point", plan_.point_at(index)}});
      for (const auto& [key, value] : measured.members()) {
        outcome.result->set(key, value);
      }
    } catch (const std::exception& error) {
      return {.error = error.what()};
    }
    if (folder_) {
      folder_->store(index, *outcome.result);
    }
    return outcome;
  }

  void report_failure(std::size_t index, const std::string& error) {
    ++failed_;
    const bool is_new = errors_.insert(error).second;
    log_ << printable(
        fmt::format("xactsim: point {} failed{}\n", plan_.label_at(index), is_new ? ": " + error : " likewise"));
  }

  const Scenario& base_;
  const SweepPlan& plan_;
  const SweepOptions& options_;
  std::ostream& log_;
  std::optional<SweepFolder> folder_;
  std::vector<std::size_t> queue_;  ///< This shard's valid points.
  std::set<std::string> errors_;
  std::size_t failed_ = 0;
};

}  // namespace

std::size_t run_sweep(const Scenario& base, const SweepPlan& plan, const SweepOptions& options, std::ostream& log,
                      const std::function<void(const Json&)>& on_result) {
  return SweepRun{base, plan, options, log}.run(on_result);
}

}  // namespace xactsim::app
