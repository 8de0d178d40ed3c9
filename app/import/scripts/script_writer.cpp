#include "xactsim/app/import/scripts/script_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "xactsim/app/import/scripts/script_text.hpp"
#include "xactsim/sim/error.hpp"
#include "xactsim/sql/sql.hpp"

namespace xactsim::app::logs {
namespace {

/// Of statements that differ in a table's number or a list's length.
constexpr std::size_t kMostVariants = 32;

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

}  // namespace

struct ScriptWriter::Analysis {
  Analysis(std::int64_t pgbench_scale, const std::string& ddl) : schema{pgbench_scale, ddl} {}

  SchemaFacts schema;
  std::map<std::uint32_t, StatementFacts> facts;
  std::set<std::uint32_t> hinted;
  std::unique_ptr<DataPlan> plan;
  std::map<const Shape*, Outline> outlines;
  bool is_settled = false;
};

ScriptWriter::ScriptWriter(const Traffic& traffic, const std::vector<const Shape*>& shapes)
    : traffic_{traffic}, shapes_{shapes} {
  std::map<std::uint32_t, std::set<std::uint32_t>> families;
  for (const Shape* shape : shapes) {
    patterns_.insert(shape->patterns.begin(), shape->patterns.end());
    for (const Example& example : shape->examples) {
      for (const std::uint32_t pattern : example.patterns) {
        if (std::set<std::uint32_t>& variants = families[traffic.patterns[pattern].family];
            variants.size() < kMostVariants) {
          variants.insert(pattern);
          patterns_.insert(pattern);
        }
      }
    }
  }
  for (const std::uint32_t pattern : patterns_) {
    uses_.add(traffic.patterns[pattern]);
    needs_simple_protocol_ = needs_simple_protocol_ || traffic.patterns[pattern].text.find("$$") != std::string::npos;
  }
}

std::string ScriptWriter::protocol() const {
  const auto commonest =
      std::ranges::max_element(traffic_.statements_by_protocol, {}, [](const auto& entry) { return entry.second; });
  return needs_simple_protocol_ || traffic_.statements_by_protocol.empty() ? "simple" : commonest->first;
}

std::vector<std::string> ScriptWriter::leave_out_refused(std::int64_t pgbench_scale, const std::string& ddl) {
  analysis_ = std::make_shared<Analysis>(pgbench_scale, ddl);
  pgsql::Database database{{.pgbench_scale = pgbench_scale, .ddl = {{"schema.sql", ddl}}}};
  std::vector<std::string> reasons;
  for (const std::uint32_t number : patterns_) {
    const Pattern& pattern = traffic_.patterns[number];
    std::vector<std::string> values;
    std::ranges::transform(pattern.slots, std::back_inserter(values),
                           [](const ValueSample& sample) { return sample.varies() ? ":value" : sample.stand_in(); });
    const std::string sql = with_slots_filled(pattern.text, values);
    const std::optional<std::string> refusal = refusal_of(database, sql);
    if (refusal && refusal_of(database, kCostHint + sql)) {
      reasons.insert(reasons.end(), pattern.error.empty() ? 1 : 0, fmt::format("left out: {:.60} ({})", sql, *refusal));
      continue;
    }
    if (refusal) {
      reasons.push_back(fmt::format("the unknown functions in this only compute: {:.60}", sql));
      analysis_->hinted.insert(number);
    }
    analysis_->facts.emplace(number, facts_of(pattern, analysis_->schema));
  }
  analysis_->plan = std::make_unique<DataPlan>(analysis_->schema, traffic_, analysis_->facts);
  for (const Shape* shape : shapes_) {
    analysis_->outlines.emplace(shape, outline_of(*shape, {traffic_, analysis_->facts, *analysis_->plan}));
  }
  return reasons;
}

ScriptWriter::Analysis& ScriptWriter::analysis() {
  if (!analysis_) {
    std::string ddl;
    for (const auto& table : uses_.tables()) {
      ddl += uses_.ddl(table.first);
    }
    leave_out_refused(0, ddl);
  }
  if (!std::exchange(analysis_->is_settled, true)) {
    analysis_->plan->settle(known_sizes);
  }
  return *analysis_;
}

DataPlan& ScriptWriter::plan() { return *analysis().plan; }

const StatementFacts* ScriptWriter::facts(std::uint32_t pattern) {
  const auto found = analysis().facts.find(pattern);
  return found == analysis().facts.end() ? nullptr : &found->second;
}

bool ScriptWriter::is_idle_form(const Shape& other, const Shape& shape) {
  const Outline& outline = analysis().outlines.at(&shape);
  const auto poll =
      std::ranges::find_if(outline.steps, [](const Step& step) { return step.may_find_nothing && !step.loop; });
  const auto family = [&](std::uint32_t pattern) { return traffic_.patterns[pattern].family; };
  if (poll == outline.steps.end() || other.patterns.size() != poll->logged_step + 2 ||
      other.patterns.size() >= shape.patterns.size() ||
      traffic_.patterns[other.patterns.back()].role == LoggedStatement::Role::kWork ||
      !std::ranges::equal(std::span{other.patterns}.first(poll->logged_step + 1),
                          std::span{shape.patterns}.first(poll->logged_step + 1), {}, family, family)) {
    return false;
  }
  for (const ColumnFacts* column : facts(poll->commonest)->tested) {
    plan().of(column).drained = true;
  }
  return true;
}

std::optional<std::string> ScriptWriter::script(const Shape& shape, std::size_t group) {
  Analysis& known = analysis();
  const Evidence evidence{traffic_, known.facts, *known.plan};
  if (!known.outlines.contains(&shape)) {
    known.outlines.emplace(&shape, outline_of(shape, evidence));
  }
  const Outline& outline = known.outlines.at(&shape);
  if (std::ranges::none_of(outline.steps, [&](const Step& step) {
        const Pattern& pattern = traffic_.patterns[step.commonest];
        return pattern.role == LoggedStatement::Role::kWork && (!step.variants.empty() || !pattern.error.empty());
      })) {
    return std::nullopt;
  }
  std::string text =
      script_text(outline, evidence, known.hinted, ValueText{outline, evidence, group, protocol() == "simple"});
  uses_serial_ = uses_serial_ || text.find(fmt::format("\\set {} ", kSerialParameter)) != std::string::npos;
  guards_inserts_ = guards_inserts_ ||
                    std::ranges::any_of(outline.steps, [](const Step& step) { return !step.conflict_clause.empty(); });
  return text;
}

}  // namespace xactsim::app::logs
