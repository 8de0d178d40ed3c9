// Gets through a long run by simulating short windows in full detail and fast-forwarding between them.
//
// Between windows, busy groups are parked and their counts extrapolated: those that only read, and those that write
// if a WriteSkipper can stand in for them. All others really run; they meet no contention there, and are held to the
// pace that the last window measured. Windows stand only for a load that is busy, even and free of failures. Any other
// is simulated whole, and if that comes out only after something was skipped, the run starts again.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "xactsim/workload/driver/sampling_audit.hpp"
#include "xactsim/workload/driver/testbed.hpp"
#include "xactsim/workload/driver/write_skipper.hpp"

namespace xactsim::workload {

/// What the earlier tries at a run have shown. A Sampler throws the next one if what it has skipped can't be trusted.
struct Caution {
  sim::Duration least_window{};
  int density = 1;             ///< How many times the usual number of windows there are.
  std::string refusal;         ///< Why nothing may be skipped, if so.
  bool is_measured = true;     ///< If not, only the groups' paces matter, and whatever can be skipped is.
  std::string writes_refusal;  ///< Why no write may be skipped, if so.
};

class Sampler {
 public:
  /// It is to get through `total` of simulated time; where that is cheap enough, it skips nothing. `least_period`
  /// is the least time from one window to the next, and `stride` that between two looks at a load too light to skip.
  Sampler(Testbed& testbed, sim::Duration total, sim::Duration least_period, sim::Duration stride,
          Caution caution = {});

  /// Advances by one window and the time around it, at most to `limit`, and estimates what happened.
  Span advance(sim::Instant limit);

  /// Says that the load has changed, so that what was measured no longer holds.
  void disturb();

  /// Whether it has seen enough of the present load to know which groups can be parked.
  [[nodiscard]] bool has_settled() const { return looks_ > 3; }
  [[nodiscard]] std::string why_writes_run() const;
  /// Transactions a second that really run between windows, as last measured.
  [[nodiscard]] double unparked_tps() const;

  /// Whether the time since advance() last returned was all in full detail.
  [[nodiscard]] bool is_in_detail() const { return is_in_detail_; }

  /// Empty if nothing was skipped since the last call.
  std::optional<SamplingReport> take_report();
  /// The same with its intervals, for the spans since the last call: their `total`, and their `timeline`. If the
  /// intervals are wide and the run `may_restart`, it does.
  std::optional<SamplingReport> take_report(const Span& total, const std::vector<Interval>& timeline, bool may_restart);
  /// After that: the groups whose latencies are rougher than sampling promises, in a run too long for full detail.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  /// What has kept a load that was worth skipping from being skipped, if anything.
  [[nodiscard]] std::string obstacle() const;

 private:
  struct Load {
    Gait gait;
    double tps = 0;            ///< Averaged over recent windows, as far as they agree.
    double growth = 1;         ///< Of `tps`, from one window to the next.
    sim::Duration window{};    ///< How long a window must be to measure it.
    double needed_tps = 0;     ///< What a parked writer must really run.
    bool must_park = false;    ///< It is a writer for which the windows have grown.
    bool keeps_rate = false;   ///< Then `tps` is that rate.
    bool is_at_limit = false;  ///< It has a rate, and hardly keeps it or not at all.
    bool stalled = false;      ///< It is blocked or in a long statement, and no window could measure its pace.
  };
  /// What has been seen since the load last changed.
  struct Evidence {
    sim::Duration detailed{};
    sim::Duration longest{};                  ///< Of the transactions, less their sleeps.
    std::vector<std::vector<double>> passes;  ///< In full detail, by group and script.
    std::vector<GroupTally> lately;           ///< In full detail, with the earlier transactions fading.
  };

  /// From one window to the next.
  [[nodiscard]] sim::Duration period() const;
  [[nodiscard]] bool worth_skipping() const;
  [[nodiscard]] bool skips_enough() const;
  /// Empty if the windows can stand for the time between them.
  [[nodiscard]] std::string doubt() const;
  void note_evidence(const Span& span, bool was_skipped);
  /// When a long transaction next wakes: the load may change there as abruptly as at a start or stop.
  [[nodiscard]] sim::Instant next_wake_up() const;
  Span advance_by(sim::Duration left);
  /// `stands_for` is the time that will be estimated from it.
  Span run_in_detail(sim::Duration length, sim::Duration stands_for = {});
  Span run_sampled(sim::Duration length);
  Span skip(sim::Duration length, const std::vector<Load>& loads);
  void learn_from(const Span& window);
  [[nodiscard]] Load load_of(std::size_t index, const Span& window) const;
  /// Starts to skip writes once that pays, and starts the run again if it turns out that they must not be.
  void decide_on_writes();
  void weigh_writes(const Span& span);
  void set_trickles();
  /// A backlog sums up the error in a group's pace, which may then be most of its latency.
  void check_backlog(std::size_t index, const Span& total, bool may_restart);
  [[nodiscard]] sim::Duration window_to_measure(const Group& group) const;
  [[nodiscard]] double tps_of(std::size_t index) const;
  [[nodiscard]] double writers_tps() const;

  Testbed& testbed_;
  sim::Duration total_;
  sim::Duration least_period_;
  sim::Duration stride_;
  Caution caution_;
  sim::Duration window_{};
  Evidence evidence_;
  WriteSkipper writes_;
  bool skips_writes_ = false;
  sim::Instant start_;
  bool has_skipped_ = false;
  bool is_in_detail_ = true;
  std::map<std::string, sim::Duration> obstacles_;  ///< How long each has kept the run in full detail.
  std::vector<Load> loads_;
  double steps_per_s_ = 0;
  double writers_steps_per_s_ = 0;

  std::int64_t looks_ = 0;  ///< Measurements since the load last changed. The first includes the change itself.
  double phase_ = 0.5;      ///< Where in its period the next window lies.
  SamplingReport report_;
  std::vector<bool> extrapolated_;
  sim::Instant reported_at_;
  SamplingAudit audit_;
  std::vector<std::string> warnings_;
};

}  // namespace xactsim::workload
