#include "xactsim/app/text/child.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "xactsim/app/text/text_file.hpp"
#include "xactsim/app/text/words.hpp"
#include "xactsim/sim/error.hpp"

namespace xactsim::app {
namespace {

constexpr std::array kEndingSignals{SIGINT, SIGTERM, SIGHUP, SIGPIPE};

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) {
    pointers.push_back(text.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

/// This and the next run between fork and exec, so they allocate nothing.
bool isolate(const Launch& launch, const char* folder, int output) {
  return dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0 && setpgid(0, 0) == 0 &&
         chdir(folder) == 0 &&
         (!launch.account ||
          (setgroups(0, nullptr) == 0 && setgid(launch.account->group) == 0 && setuid(launch.account->user) == 0));
}

[[noreturn]] void become(const Launch& launch, const char* folder, int output, char** arguments, char** environment) {
  sigset_t none;
  sigemptyset(&none);
  const bool isolated = !launch.output.empty();
  if ((!isolated || isolate(launch, folder, output)) && sigprocmask(SIG_SETMASK, &none, nullptr) == 0 &&
      prctl(PR_SET_PDEATHSIG, launch.stop_signal) == 0) {
    execvpe(arguments[0], arguments, isolated ? environment : environ);
  }
  std::perror(arguments[0]);
  _exit(kNotStarted);
}

}  // namespace

Child::Child(Launch launch) : launch_{std::move(launch)} {
  launch_.environment.emplace_back("LC_ALL=C");
  if (const char* libraries = std::getenv("LD_LIBRARY_PATH")) {
    launch_.environment.push_back(std::string{"LD_LIBRARY_PATH="} + libraries);
  }
  std::vector<char*> arguments = c_strings(launch_.arguments);
  std::vector<char*> environment = c_strings(launch_.environment);
  const std::string folder = launch_.output.parent_path();
  const bool isolated = !launch_.output.empty();
  const int output =
      !isolated ? -1
                : open(launch_.output.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0600);
  pid_ = isolated && output < 0 ? -1 : fork();
  if (pid_ == 0) {
    become(launch_, folder.c_str(), output, arguments.data(), environment.data());
  }
  const int error = errno;
  close(output);
  if (pid_ < 0) {
    throw sim::InputError{fmt::format("cannot start {}: {}", launch_.arguments.front(), std::strerror(error))};
  }
}

Child::~Child() { stop(); }

bool Child::collect(int options) {
  int status = 0;
  rusage usage{};
  if (!status_ && wait4(pid_, &status, options, &usage) != 0) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    final_cpu_s_ = static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                   static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
  }
  return status_.has_value();
}

bool Child::running() { return !collect(WNOHANG); }

int Child::wait() {
  while (running()) {
    pause_for(std::chrono::milliseconds{2});
  }
  return *status_;
}

void Child::stop() {
  if (running()) {
    kill(pid_, launch_.stop_signal);
    collect(0);
  }
}

std::string Child::output() const { return launch_.output.empty() ? "" : read_bytes(launch_.output); }

void Child::fail() const {
  const std::vector<std::string> lines = split(trimmed(output()), '\n');
  std::string message = launch_.arguments.front() + " failed:";
  for (std::size_t at = lines.size() > 6 ? lines.size() - 6 : 0; at < lines.size(); ++at) {
    message += "\n  " + printable(lines[at]);
  }
  throw sim::InputError{message};
}

double Child::cpu_s() const {
  if (status_) {
    return final_cpu_s_;
  }
  // cutime and cstime are the 14th and 15th fields after the program's name.
  const std::string stat = read_bytes(fmt::format("/proc/{}/stat", pid_));
  const std::vector<std::string> fields = split(stat.substr(stat.rfind(')') + 1), ' ');
  return fields.size() <= 15
             ? 0
             : (std::stod(fields[14]) + std::stod(fields[15])) / static_cast<double>(sysconf(_SC_CLK_TCK));
}

std::string run_to_end(Launch launch) {
  Child child{std::move(launch)};
  if (child.wait() != 0) {
    child.fail();
  }
  return child.output();
}

DeferredSignals::DeferredSignals() {
  sigset_t ending;
  sigemptyset(&ending);
  for (const int number : kEndingSignals) {
    struct sigaction action {};
    if (sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {  // As it is under nohup.
      sigaddset(&ending, number);
    }
  }
  pthread_sigmask(SIG_BLOCK, &ending, &before_);
}

DeferredSignals::~DeferredSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

void pause_for(std::chrono::milliseconds length) {
  sigset_t waiting;
  sigpending(&waiting);
  for (const int number : kEndingSignals) {
    if (sigismember(&waiting, number) == 1) {
      throw sim::InputError{"interrupted"};
    }
  }
  std::this_thread::sleep_for(length);
}

}  // namespace xactsim::app
