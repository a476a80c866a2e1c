#include "exporter/views/top/terminal.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "platform/os/native.h"

namespace accelstat::top {
namespace {

// kEnter switches to the alternate screen, hides the cursor and stops wrapping. kLeave undoes that.
constexpr std::string_view kEnter = "\x1b[?1049h\x1b[?25l\x1b[?7l";
constexpr std::string_view kLeave = "\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l";

// Signal handlers use this state.
termios original_modes;
std::atomic<bool> full_screen = false;
std::atomic<bool> suspend_wanted = false;
std::atomic<bool> redraw_wanted = false;
std::array<int, 2> terminal_pipe = {-1, -1};

void WriteAll(std::string_view text) {
  while (!text.empty()) {
    const ssize_t size = write(STDOUT_FILENO, text.data(), text.size());
    if (size < 0 && errno != EINTR) return;
    if (size > 0) text.remove_prefix(size);
  }
}

void EnterFullScreen() {
  termios modes = original_modes;
  modes.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  modes.c_cc[VMIN] = 1;
  modes.c_cc[VTIME] = 0;
  tcsetattr(STDIN_FILENO, TCSANOW, &modes);
  if (!full_screen.exchange(true)) WriteAll(kEnter);
}

void RestoreTerminal() {
  if (!full_screen.exchange(false)) return;
  WriteAll(kLeave);
  tcsetattr(STDIN_FILENO, TCSANOW, &original_modes);
}

extern "C" void RestoreAndReraise(int signal) {
  RestoreTerminal();
  (void)std::signal(signal, SIG_DFL);
  (void)std::raise(signal);
}

extern "C" void WakeOnSignal(int signal) {
  const int error = errno;
  (signal == SIGTSTP ? suspend_wanted : redraw_wanted) = true;
  Terminal::Wake();
  errno = error;
}

void Suspend() {
  RestoreTerminal();
  (void)std::signal(SIGTSTP, SIG_DFL);
  (void)std::raise(SIGTSTP);
  (void)std::signal(SIGTSTP, WakeOnSignal);
  redraw_wanted = true;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Terminal>> Terminal::Take() {
  const char* const type = std::getenv("TERM");  // NOLINT(concurrency-mt-unsafe): never set.
  if (isatty(STDOUT_FILENO) == 0 || tcgetattr(STDIN_FILENO, &original_modes) != 0 ||
      (type != nullptr && std::string_view(type) == "dumb")) {
    return absl::FailedPreconditionError(
        "top needs a terminal. For a pipe or a file, use: accelstat show --count=0");
  }
  if (!native::OpenPipe(terminal_pipe)) return ErrnoError(errno, "open", "a pipe");
  for (const int end : terminal_pipe) fcntl(end, F_SETFL, O_NONBLOCK);
  for (const int signal :
       {SIGQUIT, SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGUSR1, SIGUSR2, SIGALRM}) {
    (void)std::signal(signal, RestoreAndReraise);
  }
  for (const int signal : {SIGWINCH, SIGTSTP, SIGCONT}) (void)std::signal(signal, WakeOnSignal);
  EnterFullScreen();
  return std::unique_ptr<Terminal>(new Terminal());
}

Terminal::~Terminal() {
  RestoreTerminal();
  (void)std::signal(SIGTSTP, SIG_DFL);
}

void Terminal::Wake() { [[maybe_unused]] const ssize_t written = write(terminal_pipe[1], "", 1); }

std::pair<int, int> Terminal::Size() const {
  winsize size{};
  // A serial console may not know its size.
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0)
    return {80, 24};
  return {std::min<int>(size.ws_col, 1000), std::min<int>(size.ws_row, 500)};
}

void Terminal::Draw(const std::string& frame) {
  if (redraw_wanted.exchange(false)) {
    EnterFullScreen();
    shown_.clear();
  }
  std::vector<std::string> lines = absl::StrSplit(frame, "\r\n");
  std::string changes;
  for (size_t row = 0; row < lines.size(); ++row) {
    if (row < shown_.size() && shown_[row] == lines[row]) continue;
    absl::StrAppend(&changes, "\x1b[", row + 1, ";1H", lines[row]);
  }
  WriteAll(changes);
  shown_ = std::move(lines);
}

std::optional<std::string> Terminal::Wait(int other, absl::Duration longest) {
  std::array<pollfd, 3> waits = {
      {{STDIN_FILENO, POLLIN}, {terminal_pipe[0], POLLIN}, {other, POLLIN}}};
  std::array<char, 256> bytes;
  std::string input;
  // An escape byte is the Escape key only if no more of a sequence follows within this time.
  constexpr int kEscapeMilliseconds = 60;
  for (int timeout = static_cast<int>(absl::ToInt64Milliseconds(longest));
       poll(waits.data(), waits.size(), timeout) > 0 && waits[0].revents != 0;) {
    const ssize_t size = read(STDIN_FILENO, bytes.data(), bytes.size());
    if (size == 0 || (size < 0 && errno != EINTR && errno != EAGAIN)) return std::nullopt;
    if (size < 0 || !input.append(bytes.data(), size).ends_with('\x1b')) break;
    timeout = kEscapeMilliseconds;
  }
  while (read(terminal_pipe[0], bytes.data(), bytes.size()) > 0) {
  }
  if (suspend_wanted.exchange(false)) Suspend();
  if (absl::StrContains(input, '\f')) redraw_wanted = true;  // Ctrl-L.
  return input;
}

}  // namespace accelstat::top
