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

// The command's parent is a keeper: a copy of this process that adopts the command's orphans. So
// its descendants and their CPU time are the command's alone, whatever vendor tools we start.
// At most one may exist.
class UserCommand {
 public:
  struct Ending {
    int exec_error = 0;  // An errno, if it could not be started.
    int signal = 0;      // The one that ended it, if any.
    int status = 0;      // As a shell gives it.
    double wall_seconds = 0;
    // These are of the command and all descendants that have exited.
    double user_seconds = 0;
    double system_seconds = 0;
    uint64_t peak_resident_bytes = 0;  // Of the largest.
  };

  // Call it before any thread is started or any signal's handling is changed.
  static absl::StatusOr<std::unique_ptr<UserCommand>> Prepare(std::vector<std::string> arguments);
  UserCommand(const UserCommand&) = delete;
  UserCommand& operator=(const UserCommand&) = delete;
  // Lets the keeper go, and signals end us again. Descendants that still run are left alone.
  ~UserCommand();

  int keeper_pid() const { return keeper_pid_; }

  // From now on, signals that would end us are the command's. One that reaches it anyway, such as
  // the terminal's Ctrl-C, is not sent again.
  void Start();

  // Nothing if the command still runs at `time`.
  absl::StatusOr<std::optional<Ending>> WaitUntil(std::chrono::steady_clock::time_point time);

 private:
  UserCommand() = default;

  int keeper_pid_ = 0;
  FileDescriptor orders_;
  FileDescriptor orders_reader_;  // So that an order to a dead keeper is no broken pipe.
  FileDescriptor news_;
};

}  // namespace accelstat
