#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "platform/linux/board_files.h"
#include "platform/probes/mediatek/command_source.h"
#include "util/rate_limiter.h"

namespace accelstat::mediatek {
namespace {

constexpr char kTraceEvent[] = "/events/mdw_rv_events/mdw_rv_cmd";

// This is well above the size of the instance's buffers, so that a read never ends mid-line.
constexpr size_t kMaxTraceBytes = size_t{256} << 20U;

class CommandTrace final : public CommandSource {
 public:
  CommandTrace(Os& os, std::optional<int> host_pid)
      : CommandSource(os, "the trace event mdw_rv_cmd", ParseTraceLine), host_pid_(host_pid) {}
  ~CommandTrace() override { Remove(); }

 private:
  // CPU:3 [LOST 120 EVENTS]
  uint64_t DroppedBefore(std::string_view line) const override {
    if (!line.starts_with("CPU:") || !line.ends_with(" EVENTS]")) return 0;
    return NumberAfter(line, "[LOST").value_or(1);
  }

  void Remove() {
    if (!instance_.empty()) os_.RemoveFolder(std::exchange(instance_, "")).IgnoreError();
  }

  // An instance is named accelstat-PID-TIME. PID is 0 if it is not a pid of the host.
  void RemoveOrphans(const std::string& instances) {
    for (const std::string& name : OrEmpty(os_.List(instances))) {
      const std::vector<std::string_view> parts = absl::StrSplit(name, '-');
      if (parts.size() != 3 || parts[0] != "accelstat" || !(ParseInteger<int>(parts[1]) > 0))
        continue;
      if (absl::IsNotFound(os_.List(absl::StrCat("/proc/", parts[1])).status())) {
        os_.RemoveFolder(absl::StrCat(instances, "/", name)).IgnoreError();
      }
    }
  }

  absl::Status CreateIn(const std::string& tracing) {
    if (const auto event = os_.List(tracing + kTraceEvent); !event.ok()) return event.status();
    if (host_pid_) RemoveOrphans(tracing + "/instances");
    const std::string folder = absl::StrCat(tracing, "/instances/accelstat-", host_pid_.value_or(0),
                                            "-", absl::ToUnixMicros(os_.WallTime()));
    absl::Status status = os_.MakeFolder(folder);
    if (!status.ok()) return status;
    instance_ = folder;
    // The default trace clock is per CPU, and a command may start and end on different CPUs.
    status = os_.Write(folder + "/trace_clock", "mono");
    if (status.ok()) status = os_.Write(absl::StrCat(folder, kTraceEvent, "/enable"), "1");
    if (!status.ok()) Remove();
    return status;
  }

  absl::StatusOr<NewLines> ReadNewLines() override {
    if (instance_.empty()) {
      if (!retry_.Due(os_.Now())) return why_none_;
      why_none_ = CreateIn("/sys/kernel/tracing");
      if (absl::IsNotFound(why_none_) && CreateIn("/sys/kernel/debug/tracing").ok()) {
        why_none_ = absl::OkStatus();
      }
      if (!why_none_.ok()) return why_none_;
      return NewLines{.history = true};
    }
    absl::StatusOr<std::string> text = os_.Drain(instance_ + "/trace_pipe", kMaxTraceBytes);
    if (text.ok()) return NewLines{*std::move(text)};
    why_none_ = text.status();
    Remove();
    return why_none_;
  }

  const std::optional<int> host_pid_;
  RateLimiter retry_{absl::Seconds(30)};
  absl::Status why_none_;
  std::string instance_;
};

}  // namespace

std::unique_ptr<CommandSource> MakeCommandTrace(Os& os, std::optional<int> host_pid) {
  return std::make_unique<CommandTrace>(os, host_pid);
}

}  // namespace accelstat::mediatek
