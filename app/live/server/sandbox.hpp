// Throw-away PostgreSQL servers, reachable only through a socket in a private folder.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "xactsim/app/live/server/libpq_connection.hpp"
#include "xactsim/app/text/child.hpp"
#include "xactsim/app/text/temporary_folder.hpp"

namespace xactsim::app::live {

using RealSettings = std::map<std::string, std::string>;

/// The role that runs users' SQL, and its database. It is no superuser, so that SQL cannot reach files or programs.
inline constexpr const char* kGuest = "xactsim";

/// As lines of postgresql.conf.
std::string conf_text(const RealSettings& settings);

/// A private folder and the PostgreSQL programs to run in it. The folder goes when this does.
class Sandbox {
 public:
  /// With no `bindir`, the newest PostgreSQL that Debian's packages installed, or else the one on PATH.
  explicit Sandbox(const std::string& bindir);

  int major_version() const { return major_version_; }
  const std::string& version() const { return version_; }
  const std::filesystem::path& folder() const { return folder_.path(); }

  /// One of PostgreSQL's programs, with its output in `log`. As root, it runs as nobody, since the server refuses root.
  Launch launch(const std::string& program, const std::vector<std::string>& arguments, const std::string& log) const;

  /// Writes a file that the programs can read.
  void write(const std::string& name, const std::string& text) const;

 private:
  void read_version();

  DeferredSignals signals_;
  std::filesystem::path bindir_;
  std::optional<Account> account_;
  TemporaryFolder folder_;
  std::string version_;
  int major_version_ = 0;
};

class RealServer {
 public:
  /// Creates and starts a primary or, given one, its hot standby.
  RealServer(const Sandbox& sandbox, const RealSettings& settings, const RealServer* primary = nullptr);
  RealServer(const RealServer&) = delete;
  RealServer& operator=(const RealServer&) = delete;
  ~RealServer();

  const std::filesystem::path& data_folder() const { return data_; }
  /// The superuser's connection, which is never in the guest's database.
  LibpqConnection& admin() { return *admin_; }
  LibpqConnection connect_as_guest() const;
  /// The environment that takes a client program to the guest's database.
  std::vector<std::string> guest_environment() const;

  /// Of the backends that have ended.
  double backend_cpu_s() const { return postmaster_->cpu_s(); }

 private:
  std::filesystem::path data_;
  std::unique_ptr<Child> postmaster_;
  std::optional<LibpqConnection> admin_;
};

}  // namespace xactsim::app::live
