#include "xactsim/app/study/sweep.hpp"

#include <fmt/core.h>

#include <boost/crc.hpp>
#include <map>
#include <mutex>
#include <ostream>
#include <set>

#include "xactsim/app/scenario/sharing.hpp"
#include "xactsim/app/scenario/stored.hpp"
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
    check_points();
    if (options_.folder) {
      folder_ = SweepFolder::create(*options_.folder, SweepFolder::manifest_for(base_.name, plan_, fingerprint()));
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

  /// Loads the points, or some from all over a large sweep, so that a slip in the last shows at once.
  void check_points() {
    constexpr std::size_t kMostChecked = 200;
    const std::size_t checked = std::min(plan_.size(), kMostChecked);
    std::map<std::size_t, sim::InputError> invalid;
    for (std::size_t step = 0; step < checked; ++step) {
      const std::size_t index = step * (plan_.size() - 1) / std::max<std::size_t>(checked - 1, 1);
      try {
        base_.with(plan_.overrides_at(index));
      } catch (const sim::InputError& error) {
        invalid.emplace(index, error);
      }
    }
    if (invalid.size() == checked) {
      throw sim::InputError{invalid.begin()->second};
    }
    for (std::size_t index = options_.shard.first; index < plan_.size(); index += options_.shard.count) {
      if (invalid.contains(index)) {
        report_failure(index, invalid.at(index).what());
      } else {
        queue_.push_back(index);
      }
    }
  }

  /// Sums up what the results depend on: the scenario, the axes, and the files and variants that they name.
  std::string fingerprint() const {
    Crc64 checksum;
    const auto add = [&](const std::string& text) { checksum.process_bytes(text.c_str(), text.size() + 1); };
    const auto add_scenario = [&](const Scenario& scenario) {
      add(scenario.document.dump());
      add(given_keys(scenario).dump());
      for (const auto& file : scenario.embedded) {
        add(file.second);
      }
    };
    add(fmt::format("{} {} {}", options_.repeats.seeds, options_.repeats.precision, options_.repeats.is_given));
    add_scenario(base_);
    for (std::size_t axis = 0; axis < plan_.axes().size(); ++axis) {
      std::vector<Override> overrides = plan_.overrides_at(0);
      add(overrides[axis].key);
      for (const Json& value : plan_.axes()[axis].values) {
        add(value.dump());
        overrides[axis].value = value;
        try {
          if (!value.is_number()) {
            add_scenario(base_.with(overrides));
          }
        } catch (const sim::InputError&) {
          add("invalid");
        }
      }
    }
    return fmt::format("{:016x}", checksum.checksum());
  }

  Outcome outcome_of(std::size_t index) const {
    Outcome outcome{.result = folder_ ? folder_->load(index) : std::nullopt};
    try {
      const Scenario scenario = base_.with(plan_.overrides_at(index));
      // The fingerprint lacks a file that only some combination of values leads to.
      outcome.kept = outcome.result && (*outcome.result)["files"] == shared_files(scenario);
      if (outcome.kept) {
        return outcome;
      }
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
