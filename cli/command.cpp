#include "xactsim/cli/command.hpp"

#include <algorithm>
#include <ostream>

namespace xactsim::cli {

bool Arguments::has(const std::string& name) const { return options.contains(name); }

std::vector<std::string> Arguments::all(const std::string& name) const {
  return has(name) ? options.at(name) : std::vector<std::string>{};
}

std::string Arguments::text(const std::string& name, const std::string& fallback) const {
  return has(name) ? options.at(name).back() : fallback;
}

app::Json Arguments::value(const std::string& name) const {
  app::Json result = has(name) ? app::Json{text(name)} : app::Json{};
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

}  // namespace xactsim::cli
