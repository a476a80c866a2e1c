// The interface to the operating system. Everything that a probe learns comes through Os, so that
// it can be captured, replayed, or replaced in tests.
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

// A group of system-wide perf counters, which count from the time they are opened.
class PerfGroup {
 public:
  virtual ~PerfGroup() = default;

  // Reads all counters at one instant, in the order in which they were opened.
  virtual absl::StatusOr<std::vector<uint64_t>> Read() = 0;
};

class DeviceNode {
 public:
  virtual ~DeviceNode() = default;

  // The buffers that the driver fills. They must hold no pointers, so that a capture can store
  // them.
  using Results = std::initializer_list<std::span<std::byte>>;

  // Fails with Unimplemented if the driver does not know the request.
  virtual absl::Status Ioctl(uint32_t request, void* argument, Results results) = 0;
};

struct ChildSpec {
  std::string program;  // A real path, not one under --rootfs.
  std::vector<std::string> arguments;
  std::vector<std::string> default_variables;  // NAME=VALUE, used unless NAME is set already.
  // If not empty, the path of a file with this text is added as the last argument.
  std::string file_text;
};

// A running program. It is killed, with its descendants, when this object is destroyed, when the
// thread that started it ends, or when accelstat is killed.
class Child {
 public:
  struct Output {
    std::string out;
    std::string errors;
    std::optional<std::string> ending;  // Set after the last output: `exited with status 2`.
  };

  virtual ~Child() = default;

  // Returns new output as soon as there is any, or nothing after `timeout`.
  virtual Output Poll(absl::Duration timeout) = 0;
};

// Paths are absolute, within the root that was given to OpenOs(). An error names the path and the
// cause. Its code is NotFound for what does not exist (any more), and PermissionDenied for what may
// not be read. Thread-safe. Any call may block forever.
class Os {
 public:
  virtual ~Os() = default;

  virtual void BeginSample() {}
  // Set only for a replay.
  virtual std::optional<size_t> SamplesLeft() { return std::nullopt; }
  // Set only for a capture or a replay, in which the clocks move only at the start of a sample.
  virtual Lockstep* lockstep() { return nullptr; }

  // Reads `length` bytes from `offset`, or fewer if the file ends.
  virtual absl::StatusOr<std::string> Read(const std::string& path, size_t offset,
                                           size_t length) = 0;
  // Returns the names in a folder, in no particular order.
  virtual absl::StatusOr<std::vector<std::string>> List(const std::string& path) = 0;
  virtual absl::StatusOr<std::string> ReadLink(const std::string& path) = 0;
  // Checks that the file could be opened for reading and writing, without opening it.
  virtual absl::Status CheckAccess(const std::string& path) = 0;

  // These four change the machine, so only a source that --intrusive names may use them. Drain()
  // reads what a pipe holds without waiting for more. Write() does not create a file.
  virtual absl::StatusOr<std::string> Drain(const std::string& path, size_t length) = 0;
  virtual absl::Status Write(const std::string& path, std::string_view text) = 0;
  virtual absl::Status MakeFolder(const std::string& path) = 0;
  virtual absl::Status RemoveFolder(const std::string& path) = 0;

  // Returns `major:minor` of the character device at `path`, without opening it.
  virtual absl::StatusOr<std::string> DeviceNumber(const std::string& path) = 0;
  virtual absl::StatusOr<std::unique_ptr<DeviceNode>> OpenNode(const std::string& path) = 0;
  // The arguments are those of perf_event_open(2). Fails with NotFound if there is no such event.
  virtual absl::StatusOr<std::unique_ptr<PerfGroup>> OpenPerf(
      uint32_t type, int cpu, const std::vector<uint64_t>& configs) = 0;

  virtual absl::StatusOr<std::unique_ptr<Child>> Start(const ChildSpec& spec) = 0;
  // Returns accelstat's standard input as if it were a child's output.
  virtual std::unique_ptr<Child> StandardInput() = 0;
  // Searches `folder`, then the PATH. As root, skips a program that other users could replace.
  virtual std::optional<std::string> FindProgram(const std::string& folder,
                                                 const std::string& name) = 0;
  // Returns an environment variable, or an empty string if it is not set.
  virtual std::string Variable(const std::string& name) = 0;
  virtual bool IsRoot() = 0;

  // A Mac has no /proc or /sys, so its probes use Query().
  virtual bool IsMac() = 0;
  virtual absl::StatusOr<ValueTree> Query(const LibraryQuery& question) = 0;

  virtual Instant Now() = 0;
  virtual absl::Time WallTime() = 0;

  // The units of /proc.
  virtual int TicksPerSecond() = 0;
  virtual int PageBytes() = 0;

  // Returns our own pid, but only if /proc is real and belongs to our pid namespace.
  virtual std::optional<int> OwnPid() = 0;
  // Returns a process's CPU time, to the nanosecond. Works only where OwnPid() has a value.
  virtual absl::StatusOr<absl::Duration> CpuClock(int pid) = 0;
};

// Opens the real machine, with /proc, /sys and the rest under `rootfs`.
absl::StatusOr<std::shared_ptr<Os>> OpenOs(const std::string& rootfs);

}  // namespace accelstat
