#include "xactsim/app/report/trace.hpp"

#include "xactsim/app/text/json.hpp"

namespace xactsim::app {

std::string trace_json(const workload::Result& result) {
  std::string text = R"({"displayTimeUnit":"ns","traceEvents":[)";
  const auto add = [&text](const Json& event) { text += (text.ends_with('[') ? "\n" : ",\n") + event.dump(); };
  const auto microseconds = [](sim::Duration time) { return static_cast<double>(time.count()) / 1e6; };
  for (std::size_t group = 0; group < result.groups.size(); ++group) {
    add(Json::object({{"ph", "M"},
                      {"name", "process_name"},
                      {"pid", group + 1},
                      {"args", Json::object({{"name", result.groups[group].name}})}}));
  }
  for (const workload::TraceSpan& span : result.trace) {
    add(Json::object({{"ph", "X"},
                      {"name", span.name},
                      {"cat", span.is_wait ? "wait" : "statement"},
                      {"pid", span.group + 1},
                      {"tid", (span.group + 1) * 100'000 + span.connection},
                      {"ts", microseconds(span.start)},
                      {"dur", microseconds(span.length)}}));
  }
  return text + "\n]}\n";
}

}  // namespace xactsim::app
