#include "xactsim/app/live/server/libpq_connection.hpp"

#include <fmt/core.h>
#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <array>

#include "xactsim/app/text/child.hpp"
#include "xactsim/app/text/words.hpp"
#include "xactsim/sim/error.hpp"

namespace xactsim::app::live {
namespace {

void check_and_clear(PGresult* owned, const std::string& name) {
  const std::unique_ptr<PGresult, void (*)(PGresult*)> result{owned, &PQclear};
  if (PQresultStatus(owned) == PGRES_FATAL_ERROR) {
    throw sim::InputError{fmt::format("the real server refused {}: {}", name, trimmed(PQresultErrorMessage(owned)))};
  }
}

}  // namespace

LibpqConnection::LibpqConnection(pg_conn* connection) : connection_{connection, &PQfinish} {}

std::optional<LibpqConnection> LibpqConnection::open(const std::string& socket_folder, const std::string& user,
                                                     const std::string& database) {
  const std::array<const char*, 5> keys{"host", "port", "user", "dbname", nullptr};
  const std::array<const char*, 5> values{socket_folder.c_str(), "5432", user.c_str(), database.c_str(), nullptr};
  LibpqConnection opened{PQconnectdbParams(keys.data(), values.data(), 0)};
  if (PQstatus(opened.connection_.get()) != CONNECTION_OK) {
    return std::nullopt;
  }
  PQsetNoticeProcessor(
      opened.connection_.get(), [](void*, const char*) {}, nullptr);
  return opened;
}

void LibpqConnection::send_copy_data(const std::vector<std::string>& lines) {
  for (const std::string& line : lines) {
    PQputCopyData(connection_.get(), (line + '\n').data(), static_cast<int>(line.size() + 1));
  }
  PQputCopyEnd(connection_.get(), nullptr);
}

std::optional<std::string> LibpqConnection::attempt(const std::string& sql,
                                                    const std::vector<std::string>& copy_lines) {
  PGconn* connection = connection_.get();
  last_row_.clear();
  std::optional<std::string> error;
  if (PQsendQuery(connection, sql.c_str()) == 0) {
    return PQerrorMessage(connection);
  }
  while (true) {
    while (PQisBusy(connection) == 1) {
      pollfd socket{PQsocket(connection), POLLIN, 0};
      poll(&socket, 1, 50);
      pause_for({});
      if (PQconsumeInput(connection) == 0) {
        return PQerrorMessage(connection);
      }
    }
    const std::unique_ptr<PGresult, void (*)(PGresult*)> result{PQgetResult(connection), &PQclear};
    if (!result) {
      return error;
    }
    const ExecStatusType status = PQresultStatus(result.get());
    if (status == PGRES_COPY_IN) {
      send_copy_data(copy_lines);
    } else if (status == PGRES_COPY_OUT) {
      throw sim::InputError{"COPY TO has no place in a schema"};
    } else if (status == PGRES_FATAL_ERROR) {
      const std::string_view message = PQresultErrorMessage(result.get());
      error = message.substr(0, message.find('\n'));
    } else if (const int rows = PQntuples(result.get()); rows > 0) {
      last_row_.resize(PQnfields(result.get()));
      for (std::size_t column = 0; column < last_row_.size(); ++column) {
        last_row_[column] = PQgetvalue(result.get(), rows - 1, static_cast<int>(column));
      }
    }
  }
}

const std::vector<std::string>& LibpqConnection::run(const std::string& sql) {
  if (const std::optional<std::string> error = attempt(sql)) {
    throw sim::InputError{fmt::format("the real server refused \"{:.60}\": {}", printable(sql), trimmed(*error))};
  }
  return last_row_;
}

std::int64_t LibpqConnection::integer(const std::string& sql) { return std::stoll(run(sql).at(0)); }

void LibpqConnection::prepare(const std::string& name, const std::string& sql) {
  check_and_clear(PQprepare(connection_.get(), name.c_str(), sql.c_str(), 0, nullptr), name);
}

void LibpqConnection::run_prepared(const std::string& name, const std::vector<std::string>& parameters) {
  std::vector<const char*> values(parameters.size());
  std::ranges::transform(parameters, values.begin(), [](const std::string& value) { return value.c_str(); });
  check_and_clear(PQexecPrepared(connection_.get(), name.c_str(), static_cast<int>(values.size()), values.data(),
                                 nullptr, nullptr, 0),
                  name);
}

std::string sql_literal(const std::string& text) {
  std::string literal = text.find('\\') == std::string::npos ? "'" : "E'";
  for (const char c : text) {
    literal.append(c == '\'' || c == '\\' ? 2 : 1, c);
  }
  return literal + '\'';
}

}  // namespace xactsim::app::live
