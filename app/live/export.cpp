#include "xactsim/app/live/export.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "xactsim/app/text/resources.hpp"
#include "xactsim/app/text/words.hpp"

namespace xactsim::app::live {
namespace {

/// pgbench's timings mean little over less.
constexpr double kShortestRealRunSeconds = 5;

std::string schema_text(const RealPlan& plan) {
  std::string text;
  for (const pgsql::FileStatement& statement : plan.schema) {
    const std::string_view sql = trimmed(statement.source.text);
    const bool ends_in_comment = sql.find("--", std::min(sql.rfind('\n') + 1, sql.size())) != std::string_view::npos;
    text += fmt::format("{}{}\n", sql, ends_in_comment ? "\n;" : sql.ends_with(';') ? "" : ";");
    for (const std::string& line : statement.copy_lines) {
      text += line + '\n';
    }
    const std::string folded = lower_case(sql);
    text += folded.starts_with("copy") && folded.find("stdin") != std::string::npos ? "\\.\n" : "";
  }
  return text + "VACUUM (FREEZE, ANALYZE);\n";
}

const char* server_word(const PlannedGroup& group) { return group.on_standby ? "standby" : "primary"; }

std::string start_line(const RealPlan& plan, const PlannedGroup& group) {
  double end_s =
      plan.duration_s && !group.set_up ? std::max(*plan.duration_s, kShortestRealRunSeconds) : kUntilStoppedSeconds;
  end_s = std::min(end_s, group.stop_s.value_or(end_s));
  std::string line = fmt::format("start {} {} {} {} \\\n ", group.label, server_word(group), group.start_s,
                                 shell_word(group.server_options));
  for (const std::string& argument :
       group.arguments_for(std::max(std::llround(std::ceil(end_s - group.start_s)), 1LL))) {
    line += ' ' + shell_word(argument);
  }
  return line + " --jobs=\"$(nproc)\"\n";
}

std::string run_script(const RealPlan& plan) {
  std::string script{find_resource("app/live/run_prologue.sh").value()};
  if (plan.pgbench_scale > 0) {
    script += fmt::format("pgbench --initialize --quiet --scale={}\n", plan.pgbench_scale);
  }
  script += "PGOPTIONS='-c client_min_messages=error' psql -Xq -o /dev/null -f schema.sql\n";
  const std::string await_standby = plan.standby_settings ? "await_standby\n" : "";
  std::string measured;
  std::string reports;
  script += await_standby;
  for (const PlannedGroup& group : plan.groups) {
    if (group.set_up) {
      script += start_line(plan, group) +
                fmt::format("await_ready {} {} {}\n", group.label, server_word(group), group.clients);
    } else {
      measured += start_line(plan, group);
      reports += group.transactions || plan.duration_s ? fmt::format("report {}\n", group.label) : "";
    }
  }
  return script + await_standby + measured + reports;
}

}  // namespace

std::map<std::string, std::string> exported_files(const RealPlan& plan) {
  std::map<std::string, std::string> files = plan.scripts;
  files["run.sh"] = run_script(plan);
  files["schema.sql"] = schema_text(plan);
  files["postgresql.conf"] = conf_text(plan.settings);
  if (plan.standby_settings) {
    files["standby.conf"] = conf_text(*plan.standby_settings);
  }
  return files;
}

}  // namespace xactsim::app::live
