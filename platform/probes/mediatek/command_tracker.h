// Pairs the starts and ends of the APU's commands, and sums the time in which any was running.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "platform/probes/mediatek/command_event.h"

namespace accelstat::mediatek {

// The work of the device, or of one process, in a period.
struct Work {
  absl::Duration busy;  // Commands overlap, so this is the union of their times.
  std::map<std::string, int> results;
  std::vector<absl::Duration> latencies;
};

struct Batch {
  Work device;
  std::map<int, Work> processes;  // By pid. 0 for commands whose process is not known.
  uint64_t missed = 0;            // Commands that a session's counter skipped.
  uint64_t unfinished = 0;        // Commands that never ended.
};

// All times are on the log's clock.
class CommandTracker {
 public:
  // The driver's own time limit for a command, MDW_DEFAULT_TIMEOUT_MS.
  static constexpr absl::Duration kLongestCommand = absl::Seconds(30);

  using ProcessFinder = std::function<std::optional<int>(int thread)>;
  explicit CommandTracker(ProcessFinder process_of) : process_of_(std::move(process_of)) {}

  void Add(const CommandEvent& event);

  // Counts the open commands as running until `time`. An earlier time has no effect.
  void AdvanceTo(absl::Duration time);
  // Moves to `time` without counting the open commands.
  void SkipTo(absl::Duration time);
  // Recovers from a garbled time far in the future, which would stop all counting until then.
  void RewindTo(absl::Duration present);

  // Drops the open commands, for when their ends may never be seen.
  void ForgetOpen();

  // Returns what has been counted since the last call.
  Batch Take();

 private:
  struct Command {
    absl::Duration since;
    int process = 0;
  };
  using Commands = std::map<std::string, Command>;

  void Start(const CommandEvent& event);
  void Finish(const CommandEvent& event);
  void CountResult(int process, std::optional<bool> failed);
  void CountOpenUntil(absl::Duration time);
  void CheckSerial(uint64_t serial, absl::Duration time);

  ProcessFinder process_of_;
  std::optional<absl::Duration> cursor_;
  Commands queued_;  // In one layout, only the enqueue line names the process.
  Commands open_;
  Commands finished_;  // The results of these commands come on a later line.
  std::map<uint32_t, std::pair<uint32_t, absl::Duration>> sessions_;  // Last counter, time.
  Batch batch_;
};

}  // namespace accelstat::mediatek
