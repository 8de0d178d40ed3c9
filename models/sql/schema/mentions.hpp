#pragma once

#include <set>
#include <string>
#include <string_view>
#include <unordered_set>

namespace xactsim::pgsql {

/// The names that some SQL may refer to. It goes by words, in strings too, and so errs towards yes.
class Mentions {
 public:
  /// `may_build_names` is for a script or a routine, which can paste a name together or EXECUTE one.
  void add(std::string_view sql, bool may_build_names);
  [[nodiscard]] bool has(std::string_view name) const;
  [[nodiscard]] bool has_call_of(std::string_view name) const;

 private:
  [[nodiscard]] bool has_part_of(const std::string& word) const;

  std::unordered_set<std::string> words_;
  std::unordered_set<std::string> calls_;
  std::set<std::string> starts_;  ///< As in orders_:n, 'orders_' || n or 'orders_%s'.
  std::set<std::string> ends_;
  bool executes_ = false;  ///< Then any word may become a call.
};

}  // namespace xactsim::pgsql
