#include "xactsim/cli/bench_log.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "xactsim/cli/outputs.hpp"

namespace xactsim::cli {
namespace {

std::int64_t whole_microseconds(sim::Duration span) {
  return std::chrono::duration_cast<std::chrono::microseconds>(span).count();
}

}  // namespace

void BenchLog::Spread::add(double value, bool is_first) {
  sum += value;
  squares += value * value;
  least = is_first ? value : std::min(least, value);
  most = std::max(most, value);
}

std::string BenchLog::Spread::text() const {
  return fmt::format("{:.0f} {:.0f} {:.0f} {:.0f}", sum, squares, least, most);
}

BenchLog::BenchLog(const Arguments& arguments, const workload::Group& group)
    : path_{fmt::format("{}.{}", arguments.text("log-prefix", "pgbench_log"), getpid())},
      share_{arguments.number("sampling-rate", 1, 1e-9, 1)},
      interval_s_{arguments.integer("aggregate-interval", 0, 1, 1'000'000)},
      has_lag_{group.rate.has_value()},
      has_retries_{group.max_tries != 1},
      names_failures_{arguments.has("failures-detailed")} {
  Outputs{arguments}.check_new(path_);
  file_.open(path_);
  if (!file_) {
    throw sim::InputError{{path_, 0}, std::string{"cannot write the log: "} + std::strerror(errno)};
  }
}

void BenchLog::add(const workload::LoggedTransaction& done) {
  constexpr std::int64_t kMillion = 1'000'000;
  const std::int64_t end_us = whole_microseconds(done.end - sim::Instant{});
  if (interval_s_ > 0) {
    add_to_interval(done, end_us / kMillion);
  } else if (share_ == 1 || random_.uniform() < share_) {
    const bool is_named = done.failure == "skipped" ||
                          (names_failures_ && (done.failure == "serialization" || done.failure == "deadlock"));
    const std::string time = done.failure.empty() ? std::to_string(whole_microseconds(done.latency))
                             : is_named           ? done.failure
                                                  : "failed";
    file_ << fmt::format("{} {} {} {} {} {}", done.client, done.number, time, done.script, end_us / kMillion,
                         end_us % kMillion)
          << (has_lag_ ? fmt::format(" {}", whole_microseconds(done.schedule_lag)) : "")
          << (has_retries_ ? fmt::format(" {}", done.retries) : "") << '\n';
  }
}

void BenchLog::add_to_interval(const workload::LoggedTransaction& done, std::int64_t end_s) {
  while (end_s >= start_s_ + interval_s_) {
    end_interval();
  }
  if (done.failure.empty()) {
    const bool is_first = interval_.transactions++ == 0;
    interval_.latency.add(static_cast<double>(whole_microseconds(done.latency)), is_first);
    interval_.lag.add(has_lag_ ? static_cast<double>(whole_microseconds(done.schedule_lag)) : 0, is_first);
  }
  interval_.skipped += done.failure == "skipped" ? 1 : 0;
  interval_.serialization_failures += done.failure == "serialization" ? 1 : 0;
  interval_.deadlocks += done.failure == "deadlock" ? 1 : 0;
  interval_.retried += done.retries > 0 ? 1 : 0;
  interval_.retries += done.retries;
}

void BenchLog::end_interval() {
  file_ << fmt::format("{} {} {} {} {} {} {} {} {}\n", start_s_, interval_.transactions, interval_.latency.text(),
                       interval_.lag.text(), interval_.skipped, interval_.retried, interval_.retries,
                       interval_.serialization_failures, interval_.deadlocks);
  start_s_ += interval_s_;
  interval_ = {};
}

void BenchLog::finish() {
  if (interval_.transactions + interval_.skipped + interval_.serialization_failures + interval_.deadlocks > 0) {
    end_interval();
  }
  if (!file_.flush()) {
    throw sim::InputError{{path_, 0}, std::string{"cannot write the log: "} + std::strerror(errno)};
  }
}

}  // namespace xactsim::cli
