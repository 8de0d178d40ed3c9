#include "xactsim/cli/commands/command.hpp"

#include <sched.h>

#include <algorithm>
#include <ostream>

#include "xactsim/cli/text/words.hpp"

namespace xactsim::cli {

bool Arguments::has(const std::string& name) const { return options.contains(name); }

std::vector<std::string> Arguments::all(const std::string& name) const {
  return has(name) ? options.at(name) : std::vector<std::string>{};
}

std::string Arguments::text(const std::string& name, const std::string& fallback) const {
  return has(name) ? options.at(name).back() : fallback;
}

Json Arguments::value(const std::string& name) const {
  Json result = has(name) ? Json{text(name)} : Json{};
  result.set_origin({{"--" + name, 0}, ""});
  return result;
}

std::int64_t Arguments::integer(const std::string& name, std::int64_t fallback, std::int64_t min,
                                std::int64_t max) const {
  return has(name) ? value(name).as_integer(min, max) : fallback;
}

double Arguments::number(const std::string& name, double fallback, double min, double max) const {
  return has(name) ? value(name).as_number(min, max) : fallback;
}

Option set_option() {
  return {"set", "KEY=VALUE",
          "change a parameter, or a key by its dotted path; VALUE is JSON or else a string, and null removes the key"};
}

Option jobs_option() { return {"jobs", "N", "simulations to run at once (default: one for each processor)"}; }

std::vector<Override> overrides_from(const Arguments& arguments) {
  std::vector<Override> overrides;
  for (const std::string& text : arguments.all("set")) {
    overrides.push_back(parse_override(text));
  }
  if (arguments.has("no-sampling")) {
    overrides.push_back({"sampling", "off"});
  }
  return overrides;
}

Scenario scenario_from(const Arguments& arguments, const Context& context) {
  return load_scenario(arguments.operands.at(0), overrides_from(arguments), context.registry);
}

int jobs_from(const Arguments& arguments) {
  constexpr int kMaxJobs = 1024;
  // Not the machine's count: a batch scheduler may have given this process only some of its processors.
  cpu_set_t allowed;
  const int processors = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  return static_cast<int>(arguments.integer("jobs", processors, 1, kMaxJobs));
}

void print_warnings(const std::vector<std::string>& warnings, Context& context) {
  for (const std::string& warning : warnings) {
    context.err << "xactsim: warning: " << printable(warning) << '\n';
  }
}

}  // namespace xactsim::cli
