// Runs a user's command as `time` does: with our input, output, terminal and signal settings.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "util/posix.h"

namespace accelstat {

// The command's parent is the keeper: a subreaper process, forked from this one, that adopts the
// command's orphans. The keeper's descendants and CPU time are thus the command's alone, and
// exclude any vendor tools that we start. At most one UserCommand may exist.
class UserCommand {
 public:
  struct Ending {
    int exec_error = 0;  // An errno, if the command could not be started.
    int signal = 0;      // The signal that ended the command, if any.
    int status = 0;      // The exit status as a shell would give it.
    double wall_seconds = 0;
    // These cover the command and all its descendants that have exited.
    double user_seconds = 0;
    double system_seconds = 0;
    uint64_t peak_resident_bytes = 0;  // Of the largest process.
  };

  // Must be called before any thread is started or any signal handler is set.
  static absl::StatusOr<std::unique_ptr<UserCommand>> Prepare(std::vector<std::string> arguments);
  UserCommand(const UserCommand&) = delete;
  UserCommand& operator=(const UserCommand&) = delete;
  // Ends the keeper and restores the signals' default actions. Running descendants are left alone.
  ~UserCommand();

  int keeper_pid() const { return keeper_pid_; }

  // Starts the command, and forwards terminating signals to it from now on. A signal that reaches
  // the command anyway, such as the terminal's Ctrl-C, is not sent again.
  void Start();

  // Returns nothing if the command is still running at `time`.
  absl::StatusOr<std::optional<Ending>> WaitUntil(std::chrono::steady_clock::time_point time);

 private:
  UserCommand() = default;

  int keeper_pid_ = 0;
  FileDescriptor orders_;
  FileDescriptor orders_reader_;  // Kept open, so that writing to a dead keeper raises no SIGPIPE.
  FileDescriptor news_;
};

}  // namespace accelstat
