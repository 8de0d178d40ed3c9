#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

struct pg_conn;

namespace xactsim::app::live {

/// A libpq connection whose waits can be interrupted.
class LibpqConnection {
 public:
  /// Nothing while the server does not accept connections.
  static std::optional<LibpqConnection> open(const std::string& socket_folder, const std::string& user,
                                             const std::string& database);

  /// The server's message if the SQL fails. `copy_lines` feed a COPY FROM STDIN.
  std::optional<std::string> attempt(const std::string& sql, const std::vector<std::string>& copy_lines = {});

  /// The last row returned, if any. Throws sim::InputError if the SQL fails.
  const std::vector<std::string>& run(const std::string& sql);
  std::int64_t integer(const std::string& sql);

  /// By the extended protocol. Both throw sim::InputError if the SQL fails, and cannot be interrupted.
  void prepare(const std::string& name, const std::string& sql);
  void run_prepared(const std::string& name, const std::vector<std::string>& parameters);

 private:
  explicit LibpqConnection(pg_conn* connection);
  void send_copy_data(const std::vector<std::string>& lines);

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
  std::vector<std::string> last_row_;
};

/// `text` as an SQL string literal.
std::string sql_literal(const std::string& text);

}  // namespace xactsim::app::live
