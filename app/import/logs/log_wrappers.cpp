#include "xactsim/app/import/logs/log_wrappers.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <utility>

#include "xactsim/app/import/logs/line_reader.hpp"
#include "xactsim/app/text/json.hpp"

namespace xactsim::app::logs {
namespace {

constexpr std::size_t kHeldSyslogMessages = 32;
constexpr std::size_t kLongestHeader = 200;

}  // namespace

void Unwrapper::add(std::string_view line) {
  if (!add_envelope(line) && !add_container_piece(line) && !add_syslog_piece(line)) {
    if (!recent_.empty()) {
      finish();
    }
    take_line_(line);
  }
}

void Unwrapper::finish() {
  for (const SyslogMessage& message : std::exchange(recent_, {})) {
    give_lines(message.text);
  }
  if (!unended_.empty()) {
    add_piece("", true);
  }
}

void Unwrapper::give_lines(std::string_view text) const {
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(text.find('\n', at), text.size());
    take_line_(text.substr(at, end - at - (end > at && text[end - 1] == '\r' ? 1 : 0)));
    at = end + 1;
  }
}

void Unwrapper::add_piece(std::string_view piece, bool ends_line) {
  unended_ += piece.substr(0, kMaxLineBytes - unended_.size());
  if (ends_line) {
    give_lines(std::exchange(unended_, {}));
  }
}

bool Unwrapper::add_envelope(std::string_view line) {
  if (!line.starts_with("{\"") || line.find("\"error_severity\":") != std::string_view::npos) {
    return false;
  }
  try {
    const Json envelope = Json::parse(line, "");
    // Docker, journald, Google Cloud, and most log shippers.
    for (const char* key : {"log", "MESSAGE", "textPayload", "message", "msg"}) {
      if (envelope[key].is_string()) {
        const std::string& text = envelope[key].as_string();
        constexpr std::size_t kDockerPieceBytes = 16'000;
        add_piece(text, text.ends_with('\n') || envelope["stream"].is_null() || text.size() < kDockerPieceBytes);
        return true;
      }
    }
  } catch (const sim::InputError&) {
    return false;
  }
  return false;
}

/// Kubernetes writes: TIME stderr F text, with P for a piece that does not end its line.
bool Unwrapper::add_container_piece(std::string_view line) {
  const std::string_view rest = line.substr(std::min(line.find(' '), line.size()));
  if ((!rest.starts_with(" stderr ") && !rest.starts_with(" stdout ")) || rest.size() < 10 || rest[9] != ' ') {
    return false;
  }
  add_piece(rest.substr(10), rest[8] != 'P');
  return true;
}

/// The server sends a message in pieces: HEADER postgres[PID]: [NUMBER-PIECE] text
bool Unwrapper::add_syslog_piece(std::string_view line) {
  const std::size_t mark = line.substr(0, kLongestHeader).find("]: [");
  const std::size_t end = mark == std::string_view::npos ? mark : line.find_first_not_of("0123456789-", mark + 4);
  const std::size_t dash = end == std::string_view::npos ? end : line.rfind('-', end);
  const std::size_t process = line.rfind('[', mark);
  // A log_line_prefix may have the same form, but with no program's name before the bracket.
  if (dash == std::string_view::npos || dash < mark || line[end] != ']' || process == 0 || process > mark ||
      std::isalnum(static_cast<unsigned char>(line[process - 1])) == 0) {
    return false;
  }
  const std::string sender{line.substr(process, dash - process)};
  std::string text{line.substr(std::min(end + 2, line.size()))};
  boost::replace_all(text, "#011", "\t");
  boost::replace_all(text, "#012", "\n");
  boost::replace_all(text, "#015", "");
  const auto earlier = std::ranges::find(recent_, sender, &SyslogMessage::sender);
  if (line.substr(dash, end - dash) != "-1" && earlier != recent_.end()) {
    earlier->text += earlier->text.size() > kMaxLineBytes ? "" : (text.starts_with('\t') ? "\n" : "") + text;
    return true;
  }
  recent_.push_back({sender, std::string{line.substr(0, mark + 3)} + text});
  if (recent_.size() > kHeldSyslogMessages) {
    give_lines(recent_.front().text);
    recent_.pop_front();
  }
  return true;
}

}  // namespace xactsim::app::logs
