#include "xactsim/app/report/figure.hpp"

#include "xactsim/app/text/resources.hpp"

namespace xactsim::app {

const Json& figure_at(const Json& result, const std::string& path) {
  static const Json labels = Json::parse(*find_resource("app/report/python/profile_labels.json"), "profile labels");
  const std::size_t last = path.rfind('.') + 1;
  const std::string above = path.substr(0, last);
  const Json& label = labels[path.substr(last)];
  const Json& figure = result.at_path(path);
  return figure.is_null() && above.ends_with(".profile.") && label.is_string()
             ? result.at_path(above + label.as_string())
             : figure;
}

}  // namespace xactsim::app
