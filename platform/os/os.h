// The one door to the operating system. All that a probe learns comes through it, so that tests
// can replace it or inject faults.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "metrics/counter.h"
#include "platform/os/library.h"

namespace accelstat {

class Lockstep;

// Counters of the whole machine, which run from when they are opened.
class PerfGroup {
 public:
  virtual ~PerfGroup() = default;

  // All at one instant, in the order in which they were opened.
  virtual absl::StatusOr<std::vector<uint64_t>> Read() = 0;
};

class DeviceNode {
 public:
  virtual ~DeviceNode() = default;

  // The memory that the driver fills. It holds no pointer, so a capture can keep it.
  using Results = std::initializer_list<std::span<std::byte>>;

  // Unimplemented if the driver does not know the request.
  virtual absl::Status Ioctl(uint32_t request, void* argument, Results results) = 0;
};

struct ChildSpec {
  std::string program;  // A path on the machine itself, whatever the root.
  std::vector<std::string> arguments;
  std::vector<std::string> default_variables;  // NAME=VALUE, for those that are not set.
  // If not empty, the path of a file with this text is added as the last argument.
  std::string file_text;
};

// A running program. It ends, with its descendants, when this is destroyed, when the thread that
// started it ends, or when we are killed.
class Child {
 public:
  struct Output {
    std::string out;
    std::string errors;
    std::optional<std::string> ending;  // Set once all is read: `exited with status 2`.
  };

  virtual ~Child() = default;

  // What it has written, as soon as there is any, or nothing after `patience`.
  virtual Output Poll(absl::Duration timeout) = 0;
};

// Paths are absolute, as seen from the root that the door was opened on. A failure's message names
// the path and the cause. Its code is NotFound for what does not exist (any more), and
// PermissionDenied for what may not be read. Thread-safe. Any call may block for good.
class Os {
 public:
  virtual ~Os() = default;

  virtual void BeginSample() {}
  // Set only for a replay.
  virtual std::optional<size_t> SamplesLeft() { return std::nullopt; }
  // Set only for a capture or a replay, in which the clocks move only at the start of a sample.
  virtual Lockstep* lockstep() { return nullptr; }

  // Up to `length` bytes from `offset`: fewer only where the file ends.
  virtual absl::StatusOr<std::string> Read(const std::string& path, size_t offset,
                                           size_t length) = 0;
  // The names in a folder, in no order.
  virtual absl::StatusOr<std::vector<std::string>> List(const std::string& path) = 0;
  virtual absl::StatusOr<std::string> ReadLink(const std::string& path) = 0;
  // Whether we may open a file for reading and writing. Does not open it.
  virtual absl::Status CheckAccess(const std::string& path) = 0;

  // These change the machine, so only a source that the user has called intrusive may use them.
  // Drain() takes what a pipe holds, without waiting for more. Write() makes no file.
  virtual absl::StatusOr<std::string> Drain(const std::string& path, size_t length) = 0;
  virtual absl::Status Write(const std::string& path, std::string_view text) = 0;
  virtual absl::Status MakeFolder(const std::string& path) = 0;
  virtual absl::Status RemoveFolder(const std::string& path) = 0;

  // `major:minor` of the character device that `path` is or links to. Does not open it.
  virtual absl::StatusOr<std::string> DeviceNumber(const std::string& path) = 0;
  virtual absl::StatusOr<std::unique_ptr<DeviceNode>> OpenNode(const std::string& path) = 0;
  // The arguments are those of perf_event_open(2). NotFound if there is no such event.
  virtual absl::StatusOr<std::unique_ptr<PerfGroup>> OpenPerf(
      uint32_t type, int cpu, const std::vector<uint64_t>& configs) = 0;

  virtual absl::StatusOr<std::unique_ptr<Child>> Start(const ChildSpec& spec) = 0;
  // Our own input, as if a child wrote it.
  virtual std::unique_ptr<Child> StandardInput() = 0;
  // Looks in `folder`, then on the PATH. Root passes over one that others could replace.
  virtual std::optional<std::string> FindProgram(const std::string& folder,
                                                 const std::string& name) = 0;
  // Of our environment. Empty if it is not set.
  virtual std::string Variable(const std::string& name) = 0;
  virtual bool IsRoot() = 0;

  // A Mac has no /proc or /sys, and answers questions instead.
  virtual bool IsMac() = 0;
  virtual absl::StatusOr<ValueTree> Query(const LibraryQuery& question) = 0;

  virtual Instant Now() = 0;
  virtual absl::Time WallTime() = 0;

  // The units of /proc.
  virtual int TicksPerSecond() = 0;
  virtual int PageBytes() = 0;

  // Our own pid, if /proc is the kernel's and numbers processes as our system calls do.
  virtual std::optional<int> OwnPid() = 0;
  // The CPU time of a process, to the nanosecond. Needs OwnPid().
  virtual absl::StatusOr<absl::Duration> CpuClock(int pid) = 0;
};

// The real machine, with /proc, /sys and the rest under `rootfs`.
absl::StatusOr<std::shared_ptr<Os>> OpenOs(const std::string& rootfs);

}  // namespace accelstat
