// Programs that xactsim starts. None outlives it.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace xactsim::app {

struct Account {
  uid_t user = 0;
  gid_t group = 0;
};

struct Launch {
  std::vector<std::string> arguments;  ///< The first is the program, which is looked for on the PATH if it has no "/".
  /// Takes standard output and standard error; its folder is the working one. Without it, the child shares this
  /// process's terminal, folder and environment, and the members below but `stop_signal` do not apply.
  std::filesystem::path output;
  /// NAME=VALUE. Nothing else is inherited but the library path, so no PG variable can point a child elsewhere.
  std::vector<std::string> environment;
  std::optional<Account> account;
  int stop_signal = SIGKILL;
};

/// The exit status of a child whose program could not be started.
inline constexpr int kNotStarted = 127;

/// Not Boost.Process, which collects a child without its CPU time.
class Child {
 public:
  explicit Child(Launch launch);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  bool running();
  /// The exit status.
  int wait();
  void stop();

  std::string output() const;
  /// Throws sim::InputError with the last lines of the output.
  [[noreturn]] void fail() const;

  /// Once it has ended, its own CPU time. Until then, that of the children that it has collected.
  double cpu_s() const;

 private:
  bool collect(int options);

  Launch launch_;
  pid_t pid_ = 0;
  std::optional<int> status_;
  double final_cpu_s_ = 0;
};

/// Runs to the end and returns the output. Throws sim::InputError if the program fails.
std::string run_to_end(Launch launch);

/// While one exists, Ctrl-C and its like wait until the stack has unwound, so that servers are stopped and removed.
class DeferredSignals {
 public:
  DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals();

 private:
  sigset_t before_{};
};

/// Throws sim::InputError if a deferred signal is waiting.
void pause_for(std::chrono::milliseconds length);

}  // namespace xactsim::app
