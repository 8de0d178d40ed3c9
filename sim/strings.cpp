#include "xactsim/sim/strings.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/split.hpp>
#include <locale>

namespace xactsim::sim {

std::string lower_case(std::string_view text) {
  return boost::to_lower_copy(std::string{text}, std::locale::classic());
}

std::string upper_case(std::string_view text) {
  return boost::to_upper_copy(std::string{text}, std::locale::classic());
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  boost::split(pieces, text, [separator](char c) { return c == separator; });
  return pieces;
}

}  // namespace xactsim::sim
