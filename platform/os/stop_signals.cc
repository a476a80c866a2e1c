#include "platform/os/stop_signals.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>

#include "platform/os/native.h"

namespace accelstat {
namespace {

// A signal handler can reach only globals. It may run on any thread, so a pipe wakes the sleeper.
std::atomic<int> noted_signal = 0;
std::array<int, 2> wake_pipe = {-1, -1};

extern "C" void NoteSignal(int signal) {
  const int error = errno;
  noted_signal = signal;
  [[maybe_unused]] const ssize_t written = write(wake_pipe[1], "", 1);
  errno = error;
}

void Catch(int signal) {
  struct sigaction action {};
  if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) return;
  action.sa_handler = NoteSignal;
  action.sa_flags = SA_RESETHAND;
  sigaction(signal, &action, nullptr);
}

}  // namespace

StopSignals::StopSignals(bool pass_on) : pass_on_(pass_on) {
  if (wake_pipe[0] < 0 && !native::OpenPipe(wake_pipe)) return;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) Catch(signal);
  if (pass_on) {
    Catch(SIGPIPE);
  } else {
    (void)std::signal(SIGPIPE, SIG_IGN);
  }
}

StopSignals::~StopSignals() {
  if (pass_on_ && stopped()) (void)std::raise(noted_signal);
}

int StopSignals::signal() const { return noted_signal; }

int StopSignals::descriptor() const { return wake_pipe[0]; }

bool StopSignals::SleepUntil(std::optional<std::chrono::steady_clock::time_point> time) const {
  while (!stopped()) {
    int milliseconds = -1;
    if (time) {
      const auto left = *time - std::chrono::steady_clock::now();
      if (left <= left.zero()) return true;
      milliseconds = static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(left).count());
    }
    pollfd wait{wake_pipe[0], POLLIN};
    poll(&wait, 1, milliseconds);
  }
  return false;
}

}  // namespace accelstat
