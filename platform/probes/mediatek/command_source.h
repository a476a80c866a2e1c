// Where the APU's commands can be followed.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "metrics/counter.h"
#include "platform/os/os.h"
#include "platform/probes/mediatek/command_tracker.h"

namespace accelstat::mediatek {

struct CommandWindow {
  Batch batch;
  // The time that it tells of: since the last read, or less if the log has wrapped. None at first.
  absl::Duration covered;
};

class CommandSource {
 public:
  explicit CommandSource(Os& os);
  CommandSource(const CommandSource&) = delete;
  CommandSource& operator=(const CommandSource&) = delete;
  virtual ~CommandSource() = default;

  // `powered_off` says that no command can have been running since the last read.
  absl::StatusOr<CommandWindow> Read(bool powered_off);

  // The APU is known to have been off since the last read, so there is nothing to read.
  CommandWindow Skip();

  virtual std::string Name() const = 0;

  // It has shown a command, so it does record them.
  bool understood() const { return understood_; }

  // At least so many events were missed.
  uint64_t lost() const { return lost_; }
  // The last thing that was amiss, and when.
  const std::string& trouble() const { return trouble_; }
  std::optional<Instant> trouble_time() const { return trouble_time_; }

 protected:
  struct NewLines {
    std::string text;      // Whole lines, the oldest first.
    bool history = false;  // They are from before we watched.
    std::string gap;       // If not empty, why lines before these are missing.
  };
  virtual absl::StatusOr<NewLines> ReadNewLines() = 0;
  virtual std::optional<CommandEvent> Parse(std::string_view line) const = 0;
  // How many events a line says were dropped just before it.
  virtual uint64_t DroppedBefore(std::string_view /*line*/) const { return 0; }

  Os& os_;

 private:
  std::optional<int> ProcessOf(int thread);
  void Align(absl::Duration first, absl::Duration last, Instant now);
  void Complain(std::string trouble, uint64_t lost);

  CommandTracker book_;
  std::map<int, std::optional<int>> threads_;  // Their processes, during one read.
  std::optional<Instant> last_read_;
  // The log's clock less ours, or a little less than that.
  std::optional<absl::Duration> offset_;
  bool aligned_ = false;
  bool understood_ = false;
  std::string sample_line_;  // One that was no command's, while none has been.
  uint64_t lost_ = 0;
  std::string trouble_;
  std::optional<Instant> trouble_time_;
};

// /proc/aputag/mdw, a ring that always records.
std::unique_ptr<CommandSource> MakeCommandLog(Os& os);

// A private ftrace instance, which is removed with this. `host_pid` is ours, if the machine's own
// pids can be seen. Instances of earlier runs that were killed are then removed too.
std::unique_ptr<CommandSource> MakeCommandTrace(Os& os, std::optional<int> host_pid);

}  // namespace accelstat::mediatek
