#include "platform/os/user_command.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>

#include "absl/time/clock.h"
#include "platform/os/native.h"

namespace accelstat {
namespace {

constexpr int kPassedSignals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
constexpr char kStartOrder = 0;  // Any other byte is a signal to pass on.

std::atomic<int> orders_end = -1;
std::array<volatile std::sig_atomic_t, NSIG> keeper_got{};

extern "C" void OrderSignal(int signal) {
  const int error = errno;
  const char order = static_cast<char>(signal);
  [[maybe_unused]] const ssize_t written = write(orders_end, &order, 1);
  errno = error;
}

extern "C" void NoteInKeeper(int signal) { keeper_got[signal] = 1; }

// Returns the previous action.
struct sigaction HandleWith(int signal, void (*handler)(int), bool even_if_ignored = false) {
  struct sigaction before {};
  sigaction(signal, nullptr, &before);
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  if (even_if_ignored || before.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  return before;
}

// A signal sent to the whole process group has reached the command already, and is not repeated.
void PassOn(int signal, pid_t command) {
  absl::SleepFor(absl::Milliseconds(20));
  const bool sent_to_group = keeper_got[signal] != 0;
  keeper_got[signal] = 0;
  if (!sent_to_group || getpgid(command) != getpgrp()) kill(command, signal);
}

// Returns the command's wait status. Reaps all other children too, or their CPU time would be lost.
int AwaitCommand(pid_t command, int orders, sigset_t mask) {
  sigdelset(&mask, SIGCHLD);
  for (bool listening = true;;) {
    std::optional<int> ending;
    int status = 0;
    for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (child == command) ending = status;
    }
    if (ending) return *ending;
    fd_set readable;
    FD_ZERO(&readable);
    if (listening) FD_SET(orders, &readable);
    if (pselect(orders + 1, &readable, nullptr, nullptr, nullptr, &mask) <= 0) continue;
    char order = 0;
    listening = read(orders, &order, 1) == 1;
    if (listening) PassOn(order, command);
  }
}

UserCommand::Ending RunAsKeeper(const std::vector<char*>& arguments, int orders) {
  const auto cannot_start = [](int error) {
    return UserCommand::Ending{.exec_error = error, .status = error == ENOENT ? 127 : 126};
  };
  for (const int signal : kPassedSignals) HandleWith(signal, NoteInKeeper);
  const struct sigaction on_child = HandleWith(SIGCHLD, NoteInKeeper, /*even_if_ignored=*/true);
  sigset_t blocked;
  sigset_t mask;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGCHLD);
  pthread_sigmask(SIG_BLOCK, &blocked, &mask);

  std::array<int, 2> failure{};
  if (!native::OpenPipe(failure)) return cannot_start(errno);
  const auto started = std::chrono::steady_clock::now();
  const pid_t command = fork();
  if (command < 0) return cannot_start(errno);
  int error = 0;
  if (command == 0) {
    sigaction(SIGCHLD, &on_child, nullptr);
    pthread_sigmask(SIG_SETMASK, &mask, nullptr);
    execvp(arguments[0], arguments.data());
    error = errno;
    [[maybe_unused]] const ssize_t written = write(failure[1], &error, sizeof error);
    _exit(127);
  }
  close(failure[1]);
  if (read(failure[0], &error, sizeof error) == sizeof error) return cannot_start(error);

  const int status = AwaitCommand(command, orders, mask);
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  return {.signal = signal,
          .status = signal != 0 ? 128 + signal : WEXITSTATUS(status),
          .wall_seconds =
              std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count(),
          .user_seconds = absl::ToDoubleSeconds(absl::DurationFromTimeval(usage.ru_utime)),
          .system_seconds = absl::ToDoubleSeconds(absl::DurationFromTimeval(usage.ru_stime)),
          .peak_resident_bytes = usage.ru_maxrss * native::ResidentUnitBytes()};
}

[[noreturn]] void BeKeeper(std::vector<std::string>& words, int orders, int news) {
  // The name differs from ours, so that `pkill accelstat` does not look like a signal to the group.
  native::NameThisProcess("run-keeper");
  native::DropCapabilities();
  native::AdoptOrphans();
  std::vector<char*> arguments(words.size() + 1);
  std::transform(words.begin(), words.end(), arguments.begin(),
                 [](std::string& word) { return word.data(); });
  char order = 0;
  if (read(orders, &order, 1) != 1) _exit(0);
  const UserCommand::Ending ending = RunAsKeeper(arguments, orders);
  // The keeper stays for the last samples, which find the command's survivors as its children.
  if (write(news, &ending, sizeof ending) > 0) {
    while (read(orders, &order, 1) == 1) continue;
  }
  _exit(0);
}

}  // namespace

absl::StatusOr<std::unique_ptr<UserCommand>> UserCommand::Prepare(
    std::vector<std::string> arguments) {
  std::unique_ptr<UserCommand> command(new UserCommand());
  std::array<int, 2> ends{};
  if (!native::OpenPipe(ends)) return ErrnoError(errno, "start", arguments.front());
  command->orders_reader_ = FileDescriptor(ends[0]);
  command->orders_ = FileDescriptor(ends[1]);
  if (!native::OpenPipe(ends)) return ErrnoError(errno, "start", arguments.front());
  command->news_ = FileDescriptor(ends[0]);
  const FileDescriptor news_writer(ends[1]);
  command->keeper_pid_ = fork();
  if (command->keeper_pid_ < 0) return ErrnoError(errno, "start", arguments.front());
  if (command->keeper_pid_ == 0) {
    command->orders_ = FileDescriptor();
    BeKeeper(arguments, command->orders_reader_.get(), news_writer.get());
  }
  return command;
}

UserCommand::~UserCommand() {
  if (orders_end.exchange(-1) >= 0) {
    for (const int signal : kPassedSignals) HandleWith(signal, SIG_DFL);
  }
  orders_ = FileDescriptor();
  // Reaps the keeper, so that `time accelstat run` includes the command's CPU time.
  if (keeper_pid_ > 0) waitpid(keeper_pid_, nullptr, 0);
}

void UserCommand::Start() {
  orders_end = orders_.get();
  OrderSignal(kStartOrder);
  for (const int signal : kPassedSignals) HandleWith(signal, OrderSignal);
}

absl::StatusOr<std::optional<UserCommand::Ending>> UserCommand::WaitUntil(
    std::chrono::steady_clock::time_point time) {
  pollfd wait{news_.get(), POLLIN};
  for (int ready = -1; ready < 0;) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(time - std::chrono::steady_clock::now());
    ready = poll(&wait, 1, static_cast<int>(std::max<int64_t>(left.count(), 0)));
    if (ready == 0) return std::nullopt;
  }
  Ending ending;
  if (read(news_.get(), &ending, sizeof ending) == sizeof ending) return ending;
  return absl::UnavailableError("the command's parent process (run-keeper) was killed");
}

}  // namespace accelstat
