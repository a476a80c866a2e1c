#include "platform/os/posix_child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "absl/strings/str_cat.h"
#include "platform/os/native.h"

extern char** environ;  // NOLINT(readability-redundant-declaration): macOS has it in no header.

namespace accelstat {
namespace {

struct Pipe {
  FileDescriptor read;
  FileDescriptor write;

  bool Open() {
    std::array<int, 2> ends{};
    if (!native::OpenPipe(ends)) return false;
    *this = {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
    return true;
  }
};

// Reads once from each descriptor that is ready, and sets a closed one to -1. Returns true if any
// was ready.
bool ReadSome(std::array<int, 2>& fds, absl::Duration timeout, Child::Output& output) {
  std::array<pollfd, 2> waits = {{{fds[0], POLLIN}, {fds[1], POLLIN}}};
  if (poll(waits.data(), waits.size(), static_cast<int>(absl::ToInt64Milliseconds(timeout))) <= 0)
    return false;
  std::array<char, 65536> chunk;
  for (size_t i = 0; i < waits.size(); ++i) {
    if (waits.at(i).revents == 0) continue;
    const ssize_t size = read(fds.at(i), chunk.data(), chunk.size());
    if (size > 0) {
      (i == 0 ? output.out : output.errors).append(chunk.data(), size);
    } else if (size == 0 || (errno != EINTR && errno != EAGAIN)) {
      fds.at(i) = -1;
    }
  }
  return true;
}

class StandardInputChild final : public Child {
 public:
  Output Poll(absl::Duration timeout) override {
    Output output;
    ReadSome(fds_, timeout, output);
    if (fds_[0] < 0) output.ending = "closed our standard input";
    return output;
  }

 private:
  std::array<int, 2> fds_ = {STDIN_FILENO, -1};
};

// The child leads a process group. A second process, the watchdog, joins that group and kills it as
// soon as our end of a pipe closes, which happens however we exit. Linux's parent-death signal
// alone would leave behind whatever a wrapper script has started.
class PosixChild final : public Child {
 public:
  PosixChild() = default;
  PosixChild(const PosixChild&) = delete;
  PosixChild& operator=(const PosixChild&) = delete;

  ~PosixChild() override {
    if (pid_ <= 0) return;
    kill(-pid_, SIGTERM);
    for (int tries = 0; tries < 20 && !Ending(); ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    kill(-pid_, SIGKILL);
    // A child that is stuck in its driver cannot die, so the wait is bounded.
    for (const pid_t pid : {pid_, watchdog_}) {
      for (int tries = 0; pid > 0 && tries < 100 && waitpid(pid, nullptr, WNOHANG) == 0; ++tries) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
    }
  }

  absl::Status Start(const ChildSpec& spec) {
    std::vector<std::string> arguments = {spec.program};
    arguments.insert(arguments.end(), spec.arguments.begin(), spec.arguments.end());
    Pipe exec_error;
    const FileDescriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
    if (!out_.Open() || !errors_.Open() || !exec_error.Open() || !lifeline_.Open() ||
        !AddFile(spec.file_text, arguments)) {
      return ErrnoError(errno, "start", spec.program);
    }
    std::vector<std::string> variables = Environment(spec.default_variables);
    const std::vector<char*> argv = Pointers(arguments);
    const std::vector<char*> envp = Pointers(variables);
    const pid_t parent = getpid();
    pid_ = fork();
    if (pid_ == 0) ExecChild(argv, envp, parent, nothing.get(), exec_error.write.get());
    if (pid_ < 0) return ErrnoError(errno, "start", spec.program);
    setpgid(pid_, pid_);
    for (Pipe* pipe : {&out_, &errors_, &exec_error}) pipe->write = FileDescriptor();
    watchdog_ = fork();
    if (watchdog_ == 0) RunWatchdog();
    if (watchdog_ < 0) return ErrnoError(errno, "start", spec.program);
    setpgid(watchdog_, pid_);
    fds_ = {out_.read.get(), errors_.read.get()};

    int error = 0;
    if (read(exec_error.read.get(), &error, sizeof(error)) > 0)
      return ErrnoError(error, "start", spec.program);
    return absl::OkStatus();
  }

  Output Poll(absl::Duration timeout) override {
    // Checked before reading, so that no output from before the exit is left unread.
    std::optional<std::string> ending = Ending();
    Output output;
    if (!ReadSome(fds_, ending ? absl::ZeroDuration() : timeout, output))
      output.ending = std::move(ending);
    return output;
  }

 private:
  static std::vector<std::string> Environment(const std::vector<std::string>& defaults) {
    std::vector<std::string> variables;
    for (char** entry = environ; *entry != nullptr; ++entry) variables.emplace_back(*entry);
    for (const std::string& variable : defaults) {
      const std::string_view name = std::string_view(variable).substr(0, variable.find('=') + 1);
      if (std::none_of(variables.begin(), variables.end(),
                       [&](const std::string& set) { return set.starts_with(name); })) {
        variables.push_back(variable);
      }
    }
    return variables;
  }

  static std::vector<char*> Pointers(std::vector<std::string>& texts) {
    std::vector<char*> pointers(texts.size() + 1);
    std::transform(texts.begin(), texts.end(), pointers.begin(),
                   [](std::string& text) { return text.data(); });
    return pointers;
  }

  bool AddFile(const std::string& text, std::vector<std::string>& arguments) {
    if (text.empty()) return true;
    native::NamelessFile file = native::OpenNamelessFile();
    file_ = std::move(file.descriptor);
    arguments.push_back(std::move(file.path));
    return file_.get() >= 0 && pwrite(file_.get(), text.data(), text.size(), 0) == std::ssize(text);
  }

  // ExecChild() and RunWatchdog() run after a fork, where only system calls are safe.
  [[noreturn]] void ExecChild(const std::vector<char*>& argv, const std::vector<char*>& envp,
                              pid_t parent, int input, int exec_error) const {
    setpgid(0, 0);
    native::DropCapabilities();
    native::DieWithParent();
    if (getppid() != parent) _exit(EXIT_FAILURE);
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
    (void)signal(SIGPIPE, SIG_DFL);
    dup2(input, STDIN_FILENO);
    dup2(out_.write.get(), STDOUT_FILENO);
    dup2(errors_.write.get(), STDERR_FILENO);
    fcntl(file_.get(), F_SETFD, 0);
    execve(argv[0], argv.data(), envp.data());
    const int error = errno;
    _exit(write(exec_error, &error, sizeof(error)) > 0 ? EXIT_FAILURE : 2);
  }

  [[noreturn]] void RunWatchdog() const {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, nullptr);
    setpgid(0, pid_);
    native::NameThisProcess("accelstat-keep");
    // The watchdog must not hold our port, our output, or the other end of its own pipe.
    dup2(lifeline_.read.get(), STDIN_FILENO);
    native::CloseFrom(STDIN_FILENO + 1);
    char byte = 0;
    while (read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR) {
    }
    kill(-pid_, SIGKILL);
    _exit(EXIT_SUCCESS);
  }

  // Describes how the child ended, if it has. Does not reap it, so that its group's id stays
  // reserved.
  std::optional<std::string> Ending() const {
    siginfo_t info{};
    if (waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return "ended";
    if (info.si_pid == 0) return std::nullopt;
    return absl::StrCat(
        info.si_code == CLD_EXITED ? "exited with status " : "was killed by signal ",
        info.si_status);
  }

  pid_t pid_ = 0;
  pid_t watchdog_ = 0;
  Pipe out_;
  Pipe errors_;
  Pipe lifeline_;
  FileDescriptor file_;
  std::array<int, 2> fds_ = {-1, -1};
};

}  // namespace

absl::StatusOr<std::unique_ptr<Child>> StartChild(const ChildSpec& spec) {
  auto child = std::make_unique<PosixChild>();
  if (absl::Status status = child->Start(spec); !status.ok()) return status;
  return child;
}

std::unique_ptr<Child> OpenStandardInput() { return std::make_unique<StandardInputChild>(); }

}  // namespace accelstat
