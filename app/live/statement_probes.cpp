#include "xactsim/app/live/statement_probes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <thread>

#include "xactsim/app/live/hardware_probes.hpp"
#include "xactsim/app/live/stopwatch.hpp"
#include "xactsim/app/study/statistics.hpp"

namespace xactsim::app::live {
namespace {

using machine::Cost;

constexpr std::string_view kAccount = ":aid";
constexpr int kAccounts = 100'000;
constexpr double kBatchNs = 15e6;
constexpr int kBatchesPerRound = 8;
constexpr std::array<std::size_t, 7> kCrowds{1, 2, 4, 8, 16, 32, StatementTimer::kConnections};
/// Replies after about 50 to 600 us.
constexpr std::array kScanRows{1, 400, 800, 1200, 1800, 2600};
constexpr const char* kScan = "scan";
constexpr const char* kSelect = "SELECT abalance FROM pgbench_accounts WHERE aid = :aid";

/// Time that this thread has not used itself: on a core that it shares with the server, the server's.
double others_ns() { return clock_ns(CLOCK_MONOTONIC) - clock_ns(CLOCK_THREAD_CPUTIME_ID); }

std::string with_account(std::string statement, const std::string& account) {
  const std::size_t at = statement.find(kAccount);
  return at == std::string::npos ? statement : statement.replace(at, kAccount.size(), account);
}

std::vector<double> medians(const std::vector<std::vector<double>>& samples) {
  std::vector<double> values(samples.size());
  std::ranges::transform(samples, values.begin(), [](const std::vector<double>& batches) { return median(batches); });
  return values;
}

/// Where the line through the points first rises to `level`, which some point must reach.
double crossing(const std::vector<double>& xs, const std::vector<double>& ys, double level) {
  const auto above =
      static_cast<std::size_t>(std::ranges::find_if(ys, [&](double y) { return y >= level; }) - ys.begin());
  return above == 0 ? xs[0]
                    : std::lerp(xs[above - 1], xs[above], (level - ys[above - 1]) / (ys[above] - ys[above - 1]));
}

/// The share of turns that miss, when backends take turns and each newcomer evicts one at random.
double miss_share(double backends, double places) {
  double share = backends > places ? 1 : 0;
  for (int step = 0; step < 100; ++step) {
    share = 1 - std::exp(-share * backends / places);
  }
  return share;
}

}  // namespace

std::string StatementProbe::script() const {
  return fmt::format("\\set aid random(1, {})\n{};\n", kAccounts, fmt::join(statements, ";\n"));
}

StatementProbe plain_select() { return {"a SELECT", false, {kSelect}, {Cost::parse, Cost::plan}}; }

std::vector<StatementProbe> statement_probes() {
  const std::string select = kSelect;
  return {
      {"a range scan",
       true,
       {"SELECT sum(abalance) FROM pgbench_accounts WHERE aid <= 2000"},
       {Cost::row, Cost::index_entry, Cost::tuple_check},
       true},
      {"empty exception blocks",
       false,
       {"DO $$ BEGIN FOR i IN 1..1000 LOOP BEGIN NULL; EXCEPTION WHEN OTHERS THEN NULL; END; END LOOP; END $$"},
       {Cost::subxact_start, Cost::subxact_end, Cost::subxact_notify},
       true},
      {"BEGIN and COMMIT", false, {"BEGIN", "COMMIT"}, {Cost::message, Cost::utility, Cost::transaction}},
      {"a prepared SELECT",
       true,
       {select},
       {Cost::executor_start, Cost::bind, Cost::index_descent, Cost::cold_index_page, Cost::cold_heap_page}},
      {"a walk up pg_subtrans",
       true,
       {"SELECT sum(tbalance) FROM pgbench_tellers WHERE tid > 0"},
       {Cost::slru_entry},
       true},
      plain_select(),
      {"a SELECT with more conditions", false, {select + " AND bid > 0 AND abalance < 1000000"}, {Cost::plan_operator}},
      {"an aggregate", false, {"SELECT count(*) FROM pgbench_accounts WHERE aid = :aid"}, {Cost::plan_upper_node}},
      {"a join",
       false,
       {"SELECT c.abalance FROM pgbench_accounts a JOIN pgbench_accounts b ON b.aid = a.bid "
        "JOIN pgbench_accounts c ON c.aid = b.bid WHERE a.aid = :aid"},
       {Cost::plan_join, Cost::plan_join_order}},
  };
}

std::string idle_transaction_sql() {
  constexpr int kDepth = 300;
  const std::string update = "UPDATE pgbench_tellers SET tbalance = 1";
  // Snapshots see the overflow only once a later xid has ended, which is what the rollback is for.
  return fmt::format("BEGIN;\n{0}{1};\nSAVEPOINT last;\n{1} WHERE tid = 1;\nROLLBACK TO last;\n",
                     fmt::join(std::vector<std::string_view>(kDepth, "SAVEPOINT s;\n"), ""), update);
}

StatementTimer::StatementTimer(const RealServer& server, std::vector<StatementProbe> probes)
    : probes_{std::move(probes)},
      idle_{server.connect_as_guest()},
      probe_ns_(probes_.size()),
      crowd_ns_(kCrowds.size()),
      scan_ns_(kScanRows.size()),
      extra_from_afar_ns_(kScanRows.size()) {
  idle_.run(idle_transaction_sql());
  for (int opened = 0; opened < kConnections; ++opened) {
    connections_.push_back(server.connect_as_guest());
  }
  for (const StatementProbe& probe : probes_) {
    if (probe.prepared) {
      connections_.front().prepare(probe.name, with_account(probe.statements.front(), "$1"));
    }
  }
  connections_.front().prepare(kScan, "SELECT sum(abalance) FROM pgbench_accounts WHERE aid <= $1");
  // Each backend has to map the table's pages first.
  for (LibpqConnection& connection : connections_) {
    connection.run("SELECT sum(abalance) FROM pgbench_accounts WHERE aid > 0");
  }
}

void StatementTimer::run_transaction(LibpqConnection& connection, const StatementProbe& probe) {
  const std::string account = std::to_string(random_.between(1, kAccounts));
  for (const std::string& statement : probe.statements) {
    if (!probe.prepared) {
      connection.run(with_account(statement, account));
    } else if (statement.find(kAccount) != std::string::npos) {
      connection.run_prepared(probe.name, {account});
    } else {
      connection.run_prepared(probe.name, {});
    }
  }
}

double StatementTimer::time_in_turns(const StatementProbe& probe, std::size_t connections, std::size_t least_count) {
  // The first turns bring the probe into the caches.
  for (std::size_t turn = 0; turn < least_count; ++turn) {
    run_transaction(connections_[turn % connections], probe);
  }
  const double end = clock_ns(CLOCK_MONOTONIC) + kBatchNs;
  const double start = others_ns();
  std::size_t count = 0;
  for (; count < least_count || clock_ns(CLOCK_MONOTONIC) < end; ++count) {
    run_transaction(connections_[count % connections], probe);
  }
  return (others_ns() - start) / static_cast<double>(count);
}

// A statement that is only ever repeated finds its code in the inner caches, as no application's statements do.
void StatementTimer::run_mix() {
  constexpr int kPasses = 300;
  std::vector<std::size_t> mixed;
  for (std::size_t probe = 0; probe < probes_.size(); ++probe) {
    if (probes_[probe].is_loop) {
      probe_ns_[probe].push_back(time_in_turns(probes_[probe], 1, 20));
    } else {
      mixed.push_back(probe);
    }
  }
  std::vector<double> total_ns(probes_.size());
  for (int pass = 0; pass < kPasses; ++pass) {
    std::ranges::shuffle(mixed, random_);
    for (const std::size_t probe : mixed) {
      const double start = others_ns();
      run_transaction(connections_.front(), probes_[probe]);
      total_ns[probe] += others_ns() - start;
    }
  }
  for (const std::size_t probe : mixed) {
    probe_ns_[probe].push_back(total_ns[probe] / kPasses);
  }
}

void StatementTimer::run_round() {
  for (int batch = 0; batch < kBatchesPerRound; ++batch) {
    run_mix();
    for (std::size_t crowd = 0; crowd < kCrowds.size(); ++crowd) {
      crowd_ns_[crowd].push_back(time_in_turns(plain_select(), kCrowds.at(crowd), 20 + 2 * kCrowds.at(crowd)));
    }
  }
}

double StatementTimer::time_scan(int rows) {
  const auto mean_ns = [&](double length_ns) {
    const double start = clock_ns(CLOCK_MONOTONIC);
    int count = 0;
    for (; count == 0 || clock_ns(CLOCK_MONOTONIC) < start + length_ns; ++count) {
      connections_.front().run_prepared(kScan, {std::to_string(rows)});
    }
    return (clock_ns(CLOCK_MONOTONIC) - start) / count;
  };
  mean_ns(kBatchNs / 2);  // Idle governors take a while to adapt.
  return mean_ns(kBatchNs);
}

void StatementTimer::run_round_from(int other_processor) {
  for (int batch = 0; batch < kBatchesPerRound / 2; ++batch) {
    for (std::size_t scan = 0; scan < kScanRows.size(); ++scan) {
      scan_ns_[scan].push_back(time_scan(kScanRows.at(scan)));
      const Pinned pinned{other_processor};
      extra_from_afar_ns_[scan].push_back(time_scan(kScanRows.at(scan)) - scan_ns_[scan].back());
    }
  }
}

void StatementTimer::run_round_beside(std::span<const int> other_processors, const std::function<void()>& work) {
  for (int batch = 0; batch < kBatchesPerRound; ++batch) {
    const double alone_ns = time_in_turns(plain_select(), 1, 20);
    std::vector<std::jthread> workers;
    for (const int processor : other_processors) {
      workers.emplace_back([&work, processor](const std::stop_token& stop) {
        const Pinned pinned{processor};
        while (!stop.stop_requested()) {
          work();
        }
      });
    }
    slowdowns_.push_back(time_in_turns(plain_select(), 1, 200) / alone_ns);
  }
}

double StatementTimer::slowdown_beside_others() const { return std::max(median(slowdowns_), 1.0); }

double StatementTimer::wake_ups_ns() const { return std::max(median(extra_from_afar_ns_.front()), 0.0); }

DeepIdle StatementTimer::deep_idle() const {
  const std::vector<double> extra_ns = medians(extra_from_afar_ns_);
  const double wake_ns = median({extra_ns.end() - 3, extra_ns.end()}) - wake_ups_ns();
  return wake_ns > 0 ? DeepIdle{crossing(medians(scan_ns_), extra_ns, wake_ups_ns() + wake_ns / 2), wake_ns}
                     : DeepIdle{};
}

double StatementTimer::server_ns(std::size_t probe) const { return median(probe_ns_[probe]); }

// Tries each pair of sizes and each share, and keeps those that explain most.
Crowding StatementTimer::crowding() const {
  constexpr int kSizes = 22;
  constexpr int kShares = 20;
  const std::vector<double> times = medians(crowd_ns_);
  Crowding best{0, 0, kConnections, kConnections};
  double most_explained = 0;
  const auto consider = [&](Crowding tried) {
    double product = 0;
    double square = 0;
    for (std::size_t at = 0; at < kCrowds.size(); ++at) {
      const auto backends = static_cast<double>(kCrowds.at(at));
      const double cold = std::lerp(tried.inner_share * miss_share(backends, tried.inner_backends), 1,
                                    miss_share(backends, tried.outer_backends));
      product += cold * (times[at] - times.front());
      square += cold * cold;
    }
    if (product > 0 && product * product / square > most_explained) {
      most_explained = product * product / square;
      tried.extra_ns = product / square;
      best = tried;
    }
  };
  for (int outer = 0; outer < kSizes; ++outer) {
    for (int inner = 0; inner <= outer; ++inner) {
      for (int share = 0; share <= kShares; ++share) {
        consider({0, static_cast<double>(share) / kShares, std::exp2(inner / 4.0), std::exp2(outer / 4.0)});
      }
    }
  }
  return best;
}

}  // namespace xactsim::app::live
