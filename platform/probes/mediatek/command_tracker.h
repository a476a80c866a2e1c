// Pairs the starts and ends of the APU's commands, and sums the time in which any was open.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "platform/probes/mediatek/command_event.h"

namespace accelstat::mediatek {

// What the device, or one process, has done in a while.
struct Work {
  absl::Duration busy;  // Commands overlap, so this is their union.
  std::map<std::string, int> results;
  std::vector<absl::Duration> latencies;
};

struct Batch {
  Work device;
  std::map<int, Work> processes;  // By pid. 0 for commands whose process is not known.
};

// All times are on the log's clock.
class CommandTracker {
 public:
  // The driver's own time limit for a command, MDW_DEFAULT_TIMEOUT_MS.
  static constexpr absl::Duration kLongestCommand = absl::Seconds(30);

  using ProcessFinder = std::function<std::optional<int>(int thread)>;
  explicit CommandTracker(ProcessFinder process_of) : process_of_(std::move(process_of)) {}

  void Add(const CommandEvent& event);

  // Counts the commands that are open as running until then. An earlier time does nothing.
  void AdvanceTo(absl::Duration time);
  // Moves on without counting.
  void SkipTo(absl::Duration time);
  // Undoes a garbled time far in the future, before which nothing more would be counted.
  void ComeBackTo(absl::Duration present);

  // The ends of the open commands may never be seen.
  void ForgetOpen();

  // What has been counted since the last call.
  Batch Take();

  // Commands that a session's count shows to be missing, and commands that never ended.
  uint64_t missed() const { return missed_; }
  uint64_t unended() const { return unended_; }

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
  void NoteSerial(uint64_t serial, absl::Duration time);

  ProcessFinder process_of_;
  std::optional<absl::Duration> cursor_;
  Commands queued_;  // Only this line names the process, in one layout.
  Commands open_;
  Commands finished_;  // Their result comes on a later line.
  std::map<uint32_t, std::pair<uint32_t, absl::Duration>> sessions_;  // The last count, and when.
  Batch batch_;
  uint64_t missed_ = 0;
  uint64_t unended_ = 0;
};

}  // namespace accelstat::mediatek
