// Keeps a vendor's tool running, and hands on each record that it writes exactly once.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "absl/status/statusor.h"
#include "metrics/snapshot.h"
#include "platform/os/os.h"

namespace accelstat {

// One run of the tool, from its start.
struct ToolRun {
  Instant started;
  std::optional<Instant> first_record;  // These two are of good records.
  std::optional<Instant> last_record;
  std::string words;    // Its errors, and the start of each bad record. Shortened in the middle.
  absl::Status ending;  // OK while it runs.
};

struct ToolState {
  ToolRun run;
  std::optional<ToolRun> last_ended;
  std::optional<Instant> last_record;
  uint64_t bad_records = 0;
  std::optional<Instant> last_bad_record;
  std::string why_bad;
};

// The functions are called on the supervisor's own thread.
struct Tool {
  // Gets the run before this one, if there was any.
  std::function<absl::StatusOr<std::unique_ptr<Child>>(const std::optional<ToolRun>&)> start;
  // An error says why the record is of no use.
  std::function<absl::Status(std::string_view record, bool first_of_run)> take;
  std::string record_end = "\n";  // Which is part of the record.
  size_t max_record_bytes = size_t{32} << 20U;
  // A tool that is started again is also given up on after this long without a good record.
  std::optional<absl::Duration> restart_after_silence;
  // It is told to end after a while, and is then started again without a pause.
  bool ends_by_itself = false;
  // May be empty. Sees what has come of a record so far. An error ends the run.
  std::function<absl::Status(std::string_view start)> check_start;
};

// Why there are no fresh records: how the tool ended or how long it has been silent, and its last
// words. The name and the cure are left to the caller.
Source DiagnoseSilence(const ToolState& state, Instant now);

// Thread-safe.
class Supervisor {
 public:
  Supervisor(std::shared_ptr<Os> os, Tool tool);
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor();

  // Waits up to `patience` for the first good record, or for the first run to end.
  ToolState State(absl::Duration timeout = absl::ZeroDuration());

 private:
  void Supervise();
  bool Pause(absl::Duration pause);
  absl::Status Follow(Child& child);
  void Take(std::string_view record);
  void NoteBad(std::string_view record, std::string_view why);
  void NoteWords(std::string_view words);

  const std::shared_ptr<Os> os_;
  Lockstep* const lockstep_;
  const Tool tool_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool stopping_ = false;
  ToolState state_;
  std::thread thread_;
};

}  // namespace accelstat
