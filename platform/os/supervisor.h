// Keeps a vendor's tool running, and passes on each record that the tool writes exactly once.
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
  std::optional<Instant> first_record;  // The times of the first and last valid record.
  std::optional<Instant> last_record;
  std::string stderr_text;  // Includes the start of each bad record. Shortened in the middle.
  absl::Status ending;      // OK while the tool runs.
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
  // Starts the tool. The argument is the previous run, if there was one.
  std::function<absl::StatusOr<std::unique_ptr<Child>>(const std::optional<ToolRun>&)> start;
  // Handles one record. An error says why the record is invalid.
  std::function<absl::Status(std::string_view record, bool first_of_run)> take;
  std::string record_end = "\n";  // The terminator, which is included in the record.
  size_t max_record_bytes = size_t{32} << 20U;
  // If set, the tool is restarted when it exits, or after this long without a valid record.
  std::optional<absl::Duration> restart_after_silence;
  // The tool exits by design after a while, and is then restarted without a pause.
  bool ends_by_itself = false;
  // Optional. Checks the part of a record that has arrived so far. An error ends the run.
  std::function<absl::Status(std::string_view start)> check_start;
};

// Explains why there are no fresh records: how the tool ended or how long it has been silent, and
// the last lines of its stderr. The caller fills in the name and the cure.
Source DiagnoseSilence(const ToolState& state, Instant now);

// Thread-safe.
class Supervisor {
 public:
  Supervisor(std::shared_ptr<Os> os, Tool tool);
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor();

  // Returns the state, after waiting up to `timeout` for the first valid record or the first exit.
  ToolState State(absl::Duration timeout = absl::ZeroDuration());

 private:
  void Supervise();
  bool Pause(absl::Duration pause);
  absl::Status Follow(Child& child);
  void Take(std::string_view record);
  void CountBadRecord(std::string_view record, std::string_view why);
  void AppendStderr(std::string_view text);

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
