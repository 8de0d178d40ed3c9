// Takes a server's lines out of what carried them: JSON envelopes, and syslog's or a container's pieces.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <string_view>

namespace xactsim::app::logs {

class Unwrapper {
 public:
  explicit Unwrapper(std::function<void(std::string_view)> take_line) : take_line_{std::move(take_line)} {}

  void add(std::string_view line);
  void finish();

 private:
  struct SyslogMessage {
    std::string sender;  ///< The process, and the message's number.
    std::string text;
  };

  bool add_envelope(std::string_view line);
  bool add_container_piece(std::string_view line);
  bool add_syslog_piece(std::string_view line);
  void add_piece(std::string_view piece, bool ends_line);
  void give_lines(std::string_view text) const;

  std::function<void(std::string_view)> take_line_;
  std::string unended_;
  std::deque<SyslogMessage> recent_;  ///< Held back, as the pieces of several processes' messages may alternate.
};

}  // namespace xactsim::app::logs
