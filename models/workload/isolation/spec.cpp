#include "xactsim/workload/isolation/spec.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "xactsim/sim/error.hpp"
#include "xactsim/sql/parse/lexer.hpp"

namespace xactsim::workload::isolation {
namespace {

class SpecReader {
 public:
  explicit SpecReader(const pgsql::SourceText& source)
      : rest_{source.text}, line_{source.line}, spec_{.file = source.file} {}

  Spec read() {
    while (accept("setup")) {
      spec_.setups.push_back(block());
    }
    spec_.teardown = block_after("teardown");
    while (accept("session")) {
      read_session();
    }
    while (!spec_.sessions.empty() && accept("permutation")) {
      read_permutation();
    }
    if (!peek().empty() || spec_.sessions.empty()) {
      unexpected(spec_.permutations.empty() ? "\"session\", \"step\" or \"permutation\""
                                            : "a step's name or \"permutation\"");
    }
    if (spec_.permutations.empty()) {
      interleave();
    }
    return std::move(spec_);
  }

 private:
  [[noreturn]] void fail(const std::string& message) const {
    throw sim::InputError{sim::SourceLocation{spec_.file, line_}, message};
  }

  [[noreturn]] void unexpected(std::string_view wanted) {
    fail(fmt::format("syntax error: expected {} {}", wanted,
                     peek().empty() ? "before the end" : fmt::format("at \"{:.40}\"", peek())));
  }

  std::string_view take(std::size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    line_ += static_cast<int>(std::ranges::count(taken, '\n'));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  /// The next word or single character, past spaces and comments.
  std::string_view peek() {
    for (take(rest_.find_first_not_of(" \t\n\f")); rest_.starts_with('#'); take(rest_.find_first_not_of(" \t\n\f"))) {
      take(rest_.find('\n'));
    }
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(rest_, pgsql::is_name_part) - rest_.begin());
    return rest_.substr(0, std::max<std::size_t>(length, 1));
  }

  bool accept(std::string_view token) {
    const bool found = peek() == token;
    take(found ? token.size() : 0);
    return found;
  }

  bool at_name() {
    const std::string_view word = peek();
    return word == "\"" || (!word.empty() && pgsql::is_name_start(word[0]) &&
                            !pgsql::is_listed(word, "notices permutation session setup step teardown"));
  }

  std::string name() {
    if (!at_name()) {
      unexpected("a name");
    }
    if (peek() != "\"") {
      return std::string{take(peek().size())};
    }
    const pgsql::Token quoted = pgsql::Lexer{rest_}.next();
    if (quoted.text.size() < 3 || !quoted.text.ends_with('"') || quoted.text.find('\n') != std::string_view::npos) {
      fail("this quoted name is empty, or does not end on its line");
    }
    take(quoted.text.size());
    return quoted.value();
  }

  /// As in isolationtester, the first `}` ends it, even within a string.
  pgsql::SourceText block() {
    if (!accept("{")) {
      unexpected("SQL between { and }");
    }
    take(rest_.find_first_not_of(" \t\f"));
    const int line = line_;
    if (rest_.find('}') == std::string_view::npos) {
      fail("the SQL that starts here has no closing }");
    }
    const std::string_view text = take(rest_.find('}'));
    take(1);
    return {spec_.file, std::string{text.substr(0, text.find_last_not_of(" \t\f") + 1)}, line};
  }

  std::optional<pgsql::SourceText> block_after(std::string_view keyword) {
    return accept(keyword) ? std::optional{block()} : std::nullopt;
  }

  void read_session() {
    if (spec_.sessions.size() == kMaxSessions) {
      fail(fmt::format("a spec may have at most {} sessions", kMaxSessions));
    }
    SpecSession session{name(), block_after("setup"), {}};
    if (peek() != "step") {
      unexpected("\"step\"");
    }
    while (accept("step")) {
      std::string step = name();
      if (std::ranges::count(spec_.steps, step, &SpecStep::name) > 0) {
        fail(fmt::format("there are two steps called {}; rename one", step));
      }
      spec_.steps.push_back({std::move(step), spec_.sessions.size(), block()});
    }
    session.teardown = block_after("teardown");
    spec_.sessions.push_back(std::move(session));
  }

  std::size_t known_step() {
    const std::string wanted = name();
    const auto found = std::ranges::find(spec_.steps, wanted, &SpecStep::name);
    if (found == spec_.steps.end()) {
      fail(fmt::format("no session has a step called {}", wanted));
    }
    return static_cast<std::size_t>(found - spec_.steps.begin());
  }

  void read_marker(Turn& turn) {
    if (accept("*")) {
      turn.waits_at_first = true;
      return;
    }
    Marker& marker = turn.markers.emplace_back(Marker{known_step(), {}});
    if (spec_.steps[marker.step].session == spec_.steps[turn.step].session) {
      fail(fmt::format("step {} cannot wait for a step of its own session", spec_.steps[turn.step].name));
    }
    if (accept("notices")) {
      const std::string_view digits = peek();
      const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), marker.notices.emplace());
      if (error != std::errc{} || end != digits.data() + digits.size()) {
        unexpected("a number of notices");
      }
      take(digits.size());
    }
  }

  void read_permutation() {
    Permutation& turns = add_permutation();
    do {
      Turn& turn = turns.emplace_back(Turn{known_step()});
      if (accept("(")) {
        do {
          read_marker(turn);
        } while (accept(","));
        if (!accept(")")) {
          unexpected("\")\"");
        }
      }
    } while (at_name());
  }

  Permutation& add_permutation() {
    if (spec_.permutations.size() == kMaxPermutations) {
      fail(fmt::format("the spec has over {} permutations; list those that matter with \"permutation\"",
                       kMaxPermutations));
    }
    return spec_.permutations.emplace_back();
  }

  /// An interleaving is an order of the sessions' numbers, in which each stands for its session's next step.
  void interleave() {
    std::vector<std::size_t> order;
    std::vector<std::size_t> first_steps;
    for (const SpecStep& step : spec_.steps) {
      first_steps.resize(step.session + 1, order.size());
      order.push_back(step.session);
    }
    do {
      std::vector<std::size_t> next = first_steps;
      Permutation& turns = add_permutation();
      for (const std::size_t session : order) {
        turns.push_back({next[session]++});
      }
    } while (std::ranges::next_permutation(order).found);
  }

  std::string_view rest_;
  int line_;
  Spec spec_;
};

}  // namespace

Spec parse_spec(const pgsql::SourceText& source) { return SpecReader{source}.read(); }

}  // namespace xactsim::workload::isolation
