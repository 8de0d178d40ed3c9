// Decides how to get through a long run: short windows in full detail, and fast-forward between them.
//
// Between windows, busy groups are parked and their counts extrapolated: those that only read, and those that write
// if their writes can be stood in for. All others really run; they meet no contention there, and are held to the
// pace that the last window measured. Windows stand only for a load that is busy, even and free of failures. Any other
// is simulated whole, and if that comes out only after something was skipped, the run starts again.
//
// It simulates nothing itself: evidence goes in, and the next step comes out.
#pragma once

#include <map>

#include "xactsim/sampling/audit.hpp"
#include "xactsim/sampling/hazards.hpp"
#include "xactsim/sampling/load.hpp"
#include "xactsim/sampling/obstacle.hpp"

namespace xactsim::sampling {

struct Job {
  sim::Duration total{};         ///< Where that is cheap enough, nothing is skipped.
  sim::Duration least_period{};  ///< From one window to the next.
  sim::Duration stride{};        ///< Between two measurements of a load that is too light to skip.
  bool is_measured = true;       ///< If not, only the groups' paces matter, and whatever can be skipped is.
};

/// What the earlier tries at a run have shown.
struct Constraints {
  sim::Duration least_window{};
  int density = 1;                           ///< How many times the usual number of windows there are.
  std::optional<Obstacle> refusal{};         ///< Nothing may be skipped.
  std::optional<Obstacle> writes_refusal{};  ///< No write may be skipped.
};

/// What the policy must know of the writes before it lets them be skipped.
class Writes {
 public:
  virtual ~Writes() = default;

  [[nodiscard]] virtual std::optional<Obstacle> obstacle() const = 0;
  [[nodiscard]] virtual bool has_skipped() const = 0;
  /// Takes a window that stands for the time that will be skipped, with what it has shown of each group.
  virtual void learn_from(const tally::Span& window, std::span<const Load> loads) = 0;
  /// How many transactions a second a parked group must really run, so that each table whose size matters to the load
  /// keeps its true number of rows. Only what cancels out is skipped.
  [[nodiscard]] virtual double needed_tps(std::size_t group) const = 0;
};

struct Step {
  sim::Duration length{};
  /// If it is zero, all of the step is in full detail. Otherwise the step has a gap, a warm-up, the window and a gap.
  sim::Duration window{};
  sim::Duration first_gap{};
  sim::Duration warm_up{};
};

class Policy {
 public:
  /// The caller keeps `groups` up to date.
  Policy(Job job, std::span<const Group> groups, Writes& writes, Constraints constraints = {});

  /// Says where the run stands, before each of the calls below.
  void observe(sim::Duration elapsed);
  /// Says that the load has changed, so that what was measured no longer holds.
  void note_change();
  /// Each stretch of full detail, but for warm-ups.
  void note_detail(const tally::Span& span);
  /// Each gap in which all the writers ran.
  void weigh_writes(const tally::Span& span);
  /// All that really ran in a step with a window.
  void note_sampled(const tally::Span& whole, const Step& step);
  /// At the end of a sampled run: asks for a restart if its intervals are wide and it `may_restart`. Returns warnings
  /// about the groups whose latencies are rougher than sampling promises.
  std::vector<std::string> review(const Audit& audit, const tally::Span& total, bool may_restart);

  /// It is at most `left` long.
  Step next_step(sim::Duration left);
  /// Once there is one, what was skipped can't be trusted, and the run must start again under it.
  [[nodiscard]] const std::optional<Constraints>& restart() const { return restart_; }
  /// How each group is to spend the gap before the next window.
  [[nodiscard]] std::vector<Pacing> pacings() const;
  /// The same for the gap after it, given those.
  [[nodiscard]] std::vector<Pacing> pacings_after_window(std::vector<Pacing> before) const;

  [[nodiscard]] const std::vector<Load>& loads() const { return loads_; }
  /// What each group has done in full detail, with the earlier transactions fading.
  [[nodiscard]] const std::vector<tally::GroupTally>& lately() const { return evidence_.lately; }
  /// Whether it has seen enough of the present load to know which groups can be parked.
  [[nodiscard]] bool has_settled() const { return measurements_ > 3; }
  /// Transactions a second that really run between windows, as last measured.
  [[nodiscard]] double unparked_tps() const;
  [[nodiscard]] Obstacle why_writes_run() const;
  /// What has kept a load that was worth skipping from being skipped; empty if nothing has.
  [[nodiscard]] std::string why_not_sampled() const;

 private:
  /// What has been seen since the load last changed.
  struct Evidence {
    sim::Duration detailed{};
    sim::Duration longest{};                  ///< Of the transactions, less their sleeps.
    std::vector<std::vector<double>> passes;  ///< In full detail, by group and script.
    std::vector<tally::GroupTally> lately;
  };

  /// From one window to the next.
  [[nodiscard]] sim::Duration period() const;
  [[nodiscard]] bool worth_skipping() const;
  [[nodiscard]] bool skips_enough() const;
  /// Empty if the windows can stand for the time between them.
  [[nodiscard]] std::optional<Obstacle> doubt() const;
  Step held_in_detail(sim::Duration length, const Obstacle& obstacle);
  /// What the transactions of a group show that rules sampling out, if anything.
  [[nodiscard]] std::optional<Obstacle> refusal_over(std::size_t index, const tally::GroupTally& done) const;
  void note_evidence(const tally::Span& span, bool was_skipped);
  void learn_from(const tally::Span& window);
  /// Starts to skip writes once that pays, and asks for a restart if it turns out that they must not be.
  void decide_on_writes();
  void set_trickles();
  /// The first reason stands.
  void ask_for_restart() { restart_ = restart_.value_or(constraints_); }
  /// Of a group's transactions in a window, for it to be parked.
  [[nodiscard]] double least_count() const;
  [[nodiscard]] sim::Duration window_to_measure(const Group& group) const;
  [[nodiscard]] bool is_stretched(std::size_t index) const { return groups_[index].sleeps || hazards_[index]; }
  [[nodiscard]] double tps_of(std::size_t index) const;

  Job job_;
  std::span<const Group> groups_;
  Writes& writes_;
  Constraints constraints_;
  std::optional<Constraints> restart_;
  sim::Duration elapsed_{};
  sim::Duration window_{};
  Evidence evidence_;
  std::vector<Load> loads_;
  std::vector<std::optional<Obstacle>> hazards_;  ///< By group.
  std::optional<Obstacle> writes_obstacle_;       ///< It may pass, as long as no write has been skipped.
  bool skips_writes_ = false;
  bool has_skipped_ = false;
  std::map<std::string, sim::Duration> time_held_;  ///< In full detail, by the text of the obstacle.
  double steps_per_s_ = 0;
  double writers_steps_per_s_ = 0;
  double steps_per_transaction_ = 0;
  std::int64_t measurements_ = 0;  ///< Since the load last changed. The first includes the change itself.
  double phase_ = 0.5;             ///< Where in its period the next window lies.
};

}  // namespace xactsim::sampling
