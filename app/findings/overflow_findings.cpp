// The transactions that take too many subxids for a backend's cache, or for a standby.
#include <fmt/core.h>

#include "xactsim/app/findings/examination.hpp"

namespace xactsim::app {
namespace {

std::string ordinal(std::int64_t number) {
  constexpr std::array<std::string_view, 4> kSuffixes{"th", "st", "nd", "rd"};
  return fmt::format("{}{}", number, kSuffixes.at(number % 10 < 4 && number % 100 / 10 != 1 ? number % 10 : 0));
}

struct SubxidTaker {
  sim::SourceLocation where;
  std::string place;
  std::string_view remedy;
};

SubxidTaker taker_at(const Examination& exam, const workload::ScriptResult& script, std::size_t statement) {
  const sim::SourceLocation place{script.file, script.statements[statement].line};
  if (const std::optional<sim::SourceLocation>& block = script.subxids.exception_block) {
    return {*block,
            fmt::format("{}{}", exam.cite(*block),
                        block->text() == place.text() ? "" : ", reached from " + exam.cite(place) + ","),
            "Drop the EXCEPTION block, as by using ON CONFLICT, or commit more often."};
  }
  return {place, exam.cite(place), "Drop the savepoints, or commit more often."};
}

Severity severity_on(const workload::ServerResult& server) {
  return severity_by(trouble_of(FindingKind::subxid_overflow), time_by_cause(server.stats).share(Cause::kSubtrans));
}

void find_subxid_use(Examination& exam, const workload::GroupResult& group, const workload::ScriptResult& script) {
  const workload::SubxidUse& use = script.subxids;
  const std::int64_t cache = exam.experiment.cluster.primary.strategy.max_cached_subxids;
  if (use.overflowed_at) {
    const SubxidTaker taker = taker_at(exam, script, *use.overflowed_at);
    Examination::locate(
        exam.add(
            severity_on(exam.result.servers.front()), FindingKind::subxid_overflow,
            fmt::format("{}{} took the {} subxid of a transaction in {}, which overflows its cache of {}. While it is "
                        "open, snapshots are overflowed and readers look up pg_subtrans. RELEASE does not give "
                        "subxids back; only ROLLBACK TO or the end of the transaction does.",
                        use.exception_block ? "The EXCEPTION block at " : "", taker.place, ordinal(cache + 1),
                        group.name, cache),
            taker.remedy),
        taker.where);
  }
  if (use.peak_assigned > 0) {
    const std::string undone =
        use.peak_assigned > use.peak_cached ? fmt::format(" ({} with those rolled back)", use.peak_assigned) : "";
    const std::string room =
        exam.result.servers.front().can_overflow ? fmt::format("; a backend caches {}", cache) : "";
    Finding& finding = exam.add(Severity::info, FindingKind::subxid_peak,
                                fmt::format("{} in {} peaks at {} subxid(s) in one transaction{}{}.", script.file,
                                            group.name, use.peak_cached, undone, room));
    finding.file = script.file;
    finding.subxids = use.peak_cached;
  }
}

void find_standby_overflow(Examination& exam, const workload::ScriptResult& script) {
  const workload::SubxidUse& use = script.subxids;
  const SubxidTaker taker = taker_at(exam, script, *use.reported_at);
  const std::string cause =
      use.reported_for_decoding
          ? "made its transaction's first write inside a savepoint, which under wal_level = logical is enough"
          : fmt::format("took the {} subxid of a transaction (rolled-back ones count)", ordinal(use.reported_subxids));
  Examination::locate(
      exam.add(severity_on(exam.result.servers.back()), FindingKind::standby_overflow,
               fmt::format("The standby's snapshots overflow because {}{} {}. They stay overflowed for as long "
                           "as any older transaction is open on the primary.",
                           use.exception_block ? "the EXCEPTION block at " : "", taker.place, cause),
               taker.remedy),
      taker.where);
}

}  // namespace

void find_overflows(Examination& exam) {
  const workload::ServerResult* standby = exam.result.servers.size() > 1 ? &exam.result.servers.back() : nullptr;
  bool any_reported = false;
  for (const workload::GroupResult& group : exam.result.groups) {
    for (const workload::ScriptResult& script : group.scripts) {
      find_subxid_use(exam, group, script);
      any_reported = any_reported || script.subxids.reported_at;
      if (standby != nullptr && standby->snapshots_overflowed && script.subxids.reported_at) {
        find_standby_overflow(exam, script);
      }
    }
  }
  if (standby != nullptr && standby->can_overflow && !standby->snapshots_overflowed) {
    exam.add(
        Severity::info, FindingKind::standby_at_risk,
        any_reported
            ? "Transactions report subxids to the standby. Its snapshots will overflow as soon as one of them, or an "
              "older transaction, is still open when that report is replayed."
            : fmt::format(
                  "The standby is one {}-subxid transaction away from overflowed snapshots: it counts rolled-back "
                  "subxids too, and stays overflowed until every older transaction has ended.",
                  exam.experiment.cluster.primary.strategy.max_cached_subxids));
  }
}

}  // namespace xactsim::app
