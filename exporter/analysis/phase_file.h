// The file that $ACCELSTAT_PHASES names, to which a command appends a line at the start of a phase.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "util/posix.h"

namespace accelstat {

inline constexpr char kPhasesVariable[] = "ACCELSTAT_PHASES";

struct PhaseMark {
  std::string name;
  std::optional<uint64_t> count;  // Of the inferences in the phase.
  std::chrono::steady_clock::time_point time;
  bool malformed = false;
};

// Parses `NAME` or `NAME COUNT`, and returns nullopt for a blank line. A malformed line still ends
// the phase before it, so it gives a mark too.
std::optional<PhaseMark> ParsePhaseLine(std::string_view line);

// It is a regular file, because a write to a pipe could block the command or raise SIGPIPE. A
// thread notes the time at which each line arrives.
class PhaseFile {
 public:
  // Creates the file in $TMPDIR or /tmp. Starts no thread.
  static absl::StatusOr<std::unique_ptr<PhaseFile>> Create();
  PhaseFile(const PhaseFile&) = delete;
  PhaseFile& operator=(const PhaseFile&) = delete;
  // Removes the file.
  ~PhaseFile();

  const std::string& path() const { return path_; }

  void StartWatching();

  // Returns the marks that were written since the last call.
  std::vector<PhaseMark> Take();

  // Returns whether the command wrote too much, so that marks were lost.
  bool overflowed() const { return overflowed_; }

  // Returns a sentence for each kind of line that could not be used.
  std::vector<std::string> Complaints();

 private:
  PhaseFile() = default;
  // These two need `mutex_`.
  void ReadNewLines();
  void AddText(std::string_view text, std::chrono::steady_clock::time_point time);

  std::string path_;
  FileDescriptor file_;
  std::thread thread_;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> overflowed_ = false;

  std::mutex mutex_;
  off_t offset_ = 0;
  std::string last_read_;  // The bytes before `offset_`.
  std::string line_;       // The start of a line whose end has not arrived.
  std::vector<PhaseMark> marks_;
  uint64_t malformed_ = 0;
};

}  // namespace accelstat
