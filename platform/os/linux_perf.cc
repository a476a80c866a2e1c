#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "platform/os/native.h"

namespace accelstat {
namespace {

class LinuxPerfGroup final : public PerfGroup {
 public:
  explicit LinuxPerfGroup(std::vector<FileDescriptor> events) : events_(std::move(events)) {}

  absl::StatusOr<std::vector<uint64_t>> Read() override {
    // The number of events, then their values.
    std::vector<uint64_t> words(events_.size() + 1);
    const size_t bytes = words.size() * sizeof(uint64_t);
    const ssize_t size = read(events_.front().get(), words.data(), bytes);
    if (size < 0) return ErrnoError(errno, "read", "the counters");
    // The kernel breaks up a group whose CPU goes offline.
    if (static_cast<size_t>(size) != bytes)
      return absl::UnavailableError("the counters have stopped");
    words.erase(words.begin());
    return words;
  }

 private:
  std::vector<FileDescriptor> events_;  // The leader first.
};

}  // namespace

absl::StatusOr<std::unique_ptr<PerfGroup>> native::OpenPerf(uint32_t type, int cpu,
                                                            const std::vector<uint64_t>& configs) {
  if (configs.empty()) return absl::NotFoundError("there is no counter to open");
  std::vector<FileDescriptor> events;
  for (const uint64_t config : configs) {
    perf_event_attr attributes{};
    attributes.size = sizeof(attributes);
    attributes.type = type;
    attributes.config = config;
    attributes.read_format = PERF_FORMAT_GROUP;
    // A member that joins a running group may not start counting.
    attributes.disabled = events.empty() ? 1 : 0;
    const int leader = events.empty() ? -1 : events.front().get();
    const auto fd =
        syscall(SYS_perf_event_open, &attributes, -1, cpu, leader, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0) return ErrnoError(errno, "open", "the perf counters");
    events.emplace_back(static_cast<int>(fd));
  }
  if (ioctl(events.front().get(), PERF_EVENT_IOC_ENABLE, PERF_IOC_FLAG_GROUP) != 0) {
    return ErrnoError(errno, "start", "the perf counters");
  }
  return std::make_unique<LinuxPerfGroup>(std::move(events));
}

}  // namespace accelstat
