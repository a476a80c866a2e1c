// Reads the APU's commands from the driver's log or from its trace event.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "platform/os/os.h"
#include "platform/probes/mediatek/command_tracker.h"

namespace accelstat::mediatek {

struct CommandWindow {
  Batch batch;
  // The time that `batch` covers: since the last read, less if the log wrapped, and 0 at first.
  absl::Duration covered;
};

class CommandSource {
 public:
  using Parser = std::optional<CommandEvent> (*)(std::string_view line);
  CommandSource(Os& os, std::string name, Parser parse);
  CommandSource(const CommandSource&) = delete;
  CommandSource& operator=(const CommandSource&) = delete;
  virtual ~CommandSource() = default;

  // Reads the new commands. `powered_off` means that none can have run since the last read.
  absl::StatusOr<CommandWindow> Read(bool powered_off);

  // Returns an empty window, for when the APU is known to have been off since the last read.
  CommandWindow Skip();

  const std::string& name() const { return name_; }

  // Returns true once a command has been parsed, which proves that this source records commands.
  bool has_commands() const { return has_commands_; }

  // Returns a lower bound on the number of events that were missed.
  uint64_t lost() const { return lost_; }
  // Return the most recent problem, and when it occurred.
  const std::string& problem() const { return problem_; }
  std::optional<Instant> problem_time() const { return problem_time_; }

 protected:
  struct NewLines {
    std::string text;      // Whole lines, the oldest first.
    bool history = false;  // The lines were written before the first read.
    std::string gap;       // If not empty, why lines before these are missing.
  };
  virtual absl::StatusOr<NewLines> ReadNewLines() = 0;
  // Returns how many events were dropped just before `line`, if the line says so.
  virtual uint64_t DroppedBefore(std::string_view /*line*/) const { return 0; }

  Os& os_;

 private:
  std::optional<int> ProcessOf(int thread);
  void AlignClocks(absl::Duration first, absl::Duration last, Instant now);
  void RecordProblem(std::string problem, uint64_t lost);

  const std::string name_;
  const Parser parse_;
  CommandTracker tracker_;
  std::map<int, std::optional<int>> threads_;  // Maps threads to processes during one read.
  std::optional<Instant> last_read_;
  // A lower bound on the log's clock minus the monotonic clock.
  std::optional<absl::Duration> offset_;
  bool aligned_ = false;
  bool has_commands_ = false;
  std::string sample_line_;  // An unrecognised line, to quote until a command is parsed.
  uint64_t lost_ = 0;
  std::string problem_;
  std::optional<Instant> problem_time_;
};

// Returns a reader of /proc/aputag/mdw, a ring buffer that always records.
std::unique_ptr<CommandSource> MakeCommandLog(Os& os);

// Returns a reader that owns a private ftrace instance. `host_pid` is accelstat's pid, if the
// host's pids are visible. In that case, instances left by killed runs are removed too.
std::unique_ptr<CommandSource> MakeCommandTrace(Os& os, std::optional<int> host_pid);

}  // namespace accelstat::mediatek
