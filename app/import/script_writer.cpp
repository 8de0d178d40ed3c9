#include "xactsim/app/import/script_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "xactsim/app/text/words.hpp"
#include "xactsim/sim/error.hpp"
#include "xactsim/sql/sql.hpp"

namespace xactsim::app::logs {
namespace {

/// Without durations, a gap between two statements includes running the first, so only a longer one counts.
constexpr double kLeastPauseSeconds = 0.001;
constexpr double kLeastGapSeconds = 0.01;

/// Lets a statement call functions that the schema does not define.
constexpr const char* kCostHint = "/* xactsim: cpu=10us */ ";

/// Made-up keys start above any drawn one and fit an integer column.
constexpr std::int64_t kFirstFreshKey = 1'000'000'001;
constexpr std::int64_t kFreshKeysPerGroup = 100'000'000;

std::string with_slots_filled(const std::string& text, const std::vector<std::string>& values) {
  std::string filled;
  auto value = values.begin();
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != kSlot) {
      filled += text[at];
      continue;
    }
    // Keeps "1..:n" and "a[1::n]" from reading as something else.
    const bool crowded = !filled.empty() && filled.back() != ' ' && filled.back() != '(';
    filled += (crowded ? " " : "") + *value++;
    filled += at + 1 < text.size() && std::string_view{" ),:"}.find(text[at + 1]) == std::string_view::npos ? " " : "";
  }
  return filled;
}

std::optional<std::string> refusal_of(pgsql::Database& database, const std::string& sql) {
  try {
    database.compile({"", sql}, [](std::string_view name) {
      return name == "value" ? std::optional<std::size_t>{0} : std::nullopt;
    });
    return std::nullopt;
  } catch (const sim::InputError& error) {
    return error.message();
  }
}

std::string variable_name(const std::string& column, std::size_t number) {
  std::string name = lower_case(column);
  std::erase_if(name, [](char c) { return (c < 'a' || c > 'z') && c != '_'; });
  return fmt::format("{}_{}", name.empty() ? "value" : name, number);
}

}  // namespace

ScriptWriter::ScriptWriter(const Traffic& traffic, const std::vector<const Shape*>& shapes) : traffic_{traffic} {
  for (const Shape* shape : shapes) {
    for (const std::uint32_t pattern : shape->patterns) {
      slot_uses_.try_emplace(pattern);
    }
  }
  for (auto& [pattern, slots] : slot_uses_) {
    slots = uses_.add(traffic.patterns[pattern]);
  }
}

ScriptWriter::Source ScriptWriter::source_of(const ValueSample& sample, const SlotUse& use) const {
  const bool integer = sample.kind() == LoggedValue::Kind::kInteger;
  const auto table = uses_.tables().find(use.table);
  if (use.role == SlotUse::Role::kOther || table == uses_.tables().end() ||
      (!sample.can_be_key() && use.column != table->second.key())) {
    return integer && sample.varies() ? Source::kDrawn : Source::kStandIn;
  }
  const bool is_key = use.column == table->second.key();
  if (use.role == SlotUse::Role::kInserted &&
      (is_key || (!integer && sample.varies() && !use.column.ends_with("_id")))) {
    return Source::kFresh;
  }
  const bool searched = use.role == SlotUse::Role::kCompared || table->second.columns.at(use.column).highest_key > 0;
  if (integer) {
    return sample.varies() || (searched && sample.distribution().high == 1) ? Source::kDrawn : Source::kStandIn;
  }
  return searched || is_key ? Source::kDrawn : Source::kStandIn;
}

std::vector<std::string> ScriptWriter::leave_out_refused(std::int64_t pgbench_scale, const std::string& ddl) {
  pgsql::Database database{{.pgbench_scale = pgbench_scale, .ddl = {{"schema.sql", ddl}}}};
  std::vector<std::string> reasons;
  for (auto at = slot_uses_.begin(); at != slot_uses_.end();) {
    const Pattern& pattern = traffic_.patterns[at->first];
    std::vector<std::string> values;
    for (std::size_t slot = 0; slot < pattern.slots.size(); ++slot) {
      const ValueSample& sample = pattern.slots[slot];
      values.push_back(source_of(sample, at->second[slot]) == Source::kStandIn ? sample.stand_in() : ":value");
    }
    const std::string sql = with_slots_filled(pattern.text, values);
    const std::optional<std::string> refusal = refusal_of(database, sql);
    if (refusal && refusal_of(database, kCostHint + sql)) {
      reasons.push_back(fmt::format("left out: {:.60} ({})", sql, *refusal));
      at = slot_uses_.erase(at);
      continue;
    }
    if (refusal) {
      reasons.push_back(fmt::format("the unknown functions in this only compute: {:.60}", sql));
      hinted_.insert(at->first);
    }
    ++at;
  }
  return reasons;
}

std::string ScriptWriter::pause(const Shape& shape, std::size_t statement) const {
  const double mean_s = shape.pause_before_s[statement] / static_cast<double>(shape.count);
  if (statement == 0 || mean_s < (traffic_.has_durations ? kLeastPauseSeconds : kLeastGapSeconds)) {
    return "";
  }
  const bool slept = traffic_.patterns[shape.patterns[statement - 1]].text.find("pg_sleep") != std::string::npos;
  return slept && !traffic_.has_durations ? ""
                                          : fmt::format("\\sleep {} ms\n", std::llround(std::min(mean_s * 1000, 2e9)));
}

std::optional<std::string> ScriptWriter::script(const Shape& shape, std::size_t group) {
  std::string settings;
  std::string body;
  std::map<std::uint32_t, std::string> variables;  // By the first slot of those that agree.
  std::size_t slot_in_shape = 0;
  for (std::size_t statement = 0; statement < shape.patterns.size(); ++statement) {
    const Pattern& pattern = traffic_.patterns[shape.patterns[statement]];
    const auto uses = slot_uses_.find(shape.patterns[statement]);
    std::vector<std::string> values;
    for (std::size_t slot = 0; uses != slot_uses_.end() && slot < pattern.slots.size(); ++slot) {
      const Source source = source_of(pattern.slots[slot], uses->second[slot]);
      if (source == Source::kStandIn) {
        values.push_back(pattern.slots[slot].stand_in());
        continue;
      }
      const auto [variable, added] = variables.try_emplace(
          shape.same_as[slot_in_shape + slot], variable_name(uses->second[slot].column, variables.size() + 1));
      if (added && source == Source::kFresh) {
        uses_serial_ = true;
        settings += fmt::format(
            "\\set {0} :{0} + 1\n\\set {1} {2} + :{0} * {3} + :client_id\n", kSerialParameter, variable->second,
            kFirstFreshKey + kFreshKeysPerGroup * static_cast<std::int64_t>(group), traffic_.peak_sessions);
      } else if (added) {
        settings += fmt::format("\\set {} {}\n", variable->second, pattern.slots[slot].distribution().expression());
      }
      needs_simple_protocol_ = needs_simple_protocol_ || pattern.text.find("$$") != std::string::npos;
      values.push_back(':' + variable->second);
    }
    slot_in_shape += pattern.slots.size();
    body += pause(shape, statement) + (hinted_.contains(shape.patterns[statement]) ? kCostHint : "");
    body += uses == slot_uses_.end() ? "" : with_slots_filled(pattern.text, values) + ";\n";
  }
  return body.find(';') == std::string::npos ? std::nullopt : std::optional{settings + body};
}

}  // namespace xactsim::app::logs
