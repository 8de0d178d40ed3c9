// PostgreSQL's raw parse tree, under its own names for nodes and fields.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace xactsim::pgsql {

/// A node, a list or a scalar. A missing field reads as an empty node, so lookups can be chained.
struct Node {
  std::string field;  ///< Its name within its parent.
  std::string type;   ///< Such as "SelectStmt"; empty where the field allows only one type.
  std::string text;
  std::int64_t number = 0;
  std::vector<Node> children;
  int line = 0;
  bool present = false;

  const Node& operator[](std::string_view name) const;
  [[nodiscard]] const Node& at(std::size_t index) const;
  [[nodiscard]] const Node& last() const { return at(children.size() - 1); }
  explicit operator bool() const { return present; }
  [[nodiscard]] bool is(std::string_view node_type) const { return type == node_type; }

  [[nodiscard]] auto begin() const { return children.begin(); }
  [[nodiscard]] auto end() const { return children.end(); }
  [[nodiscard]] std::size_t size() const { return children.size(); }

  /// The texts of a list of String nodes.
  [[nodiscard]] std::vector<std::string> names() const;
  /// The argument of the DefElem called `name` in this list.
  [[nodiscard]] const Node& option(std::string_view name) const;
  /// Whether this list has a DefElem called `name`.
  [[nodiscard]] bool has_option(std::string_view name) const;
  /// An A_Const, Integer, Float, Boolean or String as it would be typed.
  [[nodiscard]] std::string literal() const;
};

/// Calls `visit`, parents first, for each node of a tree whose field or type, as `member` says, is `name`.
template <typename Visit>
void for_each_with(const Node& tree, std::string Node::*member, std::string_view name, const Visit& visit) {
  if (tree.*member == name) {
    visit(tree);
  }
  for (const Node& child : tree) {
    for_each_with(child, member, name, visit);
  }
}

/// Deeper trees are refused, which bounds every recursion over them.
inline constexpr int kMaxTreeDepth = 600;

/// Reads libpg_query's JSON. If the tree is too deep or is not UTF-8, gives an absent node whose text says so.
Node read_parse_tree(std::string_view json);

}  // namespace xactsim::pgsql
