// A machine in memory, whose clock moves only when told.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "platform/os/os.h"

namespace accelstat {

// A folder exists if something is in it. Links are not followed. Not thread-safe.
class FakeOs final : public Os {
 public:
  // Writes a line.
  template <typename Value>
  void Set(const std::string& path, const Value& value) {
    files[path] = absl::StrCat(value, "\n");
  }
  // Removes files and links by the start of their path.
  void Remove(const std::string& prefix);
  void Deny(const std::string& path);

  absl::StatusOr<std::string> Read(const std::string& path, size_t offset, size_t length) override;
  absl::StatusOr<std::vector<std::string>> List(const std::string& path) override;
  absl::StatusOr<std::string> ReadLink(const std::string& path) override;
  absl::StatusOr<std::string> Drain(const std::string& path, size_t length) override;
  absl::Status Write(const std::string& path, std::string_view text) override;
  absl::Status MakeFolder(const std::string& path) override;
  absl::Status RemoveFolder(const std::string& path) override;
  absl::Status CheckAccess(const std::string& path) override;
  absl::StatusOr<std::string> DeviceNumber(const std::string& path) override;
  absl::StatusOr<std::unique_ptr<DeviceNode>> OpenNode(const std::string& path) override;
  absl::StatusOr<std::unique_ptr<PerfGroup>> OpenPerf(
      uint32_t type, int cpu, const std::vector<uint64_t>& configs) override;
  absl::StatusOr<std::unique_ptr<Child>> Start(const ChildSpec& spec) override {
    return start ? start(spec) : absl::UnimplementedError("no programs");
  }
  std::unique_ptr<Child> StandardInput() override { return nullptr; }
  std::optional<std::string> FindProgram(const std::string& /*folder*/,
                                         const std::string& /*name*/) override {
    return std::nullopt;
  }
  std::string Variable(const std::string& name) override { return variables[name]; }
  bool IsRoot() override { return root; }
  bool IsMac() override { return mac != nullptr; }
  absl::StatusOr<ValueTree> Query(const LibraryQuery& question) override { return mac(question); }
  Instant Now() override {
    const std::lock_guard lock(clock_mutex_);
    return now;
  }
  // For where a supervisor's thread reads the clock.
  void Advance(absl::Duration wait) {
    const std::lock_guard lock(clock_mutex_);
    now += wait;
  }
  absl::Time WallTime() override { return absl::UnixEpoch() + now; }
  int TicksPerSecond() override { return 100; }
  int PageBytes() override { return 4096; }
  std::optional<int> OwnPid() override { return own_pid; }
  absl::StatusOr<absl::Duration> CpuClock(int pid) override;

  Instant now = absl::Seconds(1000);
  std::map<std::string, std::string> files;
  std::map<std::string, std::string> links;
  std::map<std::string, absl::Status> faults;  // By path. `perf` stands for perf_event_open.
  std::vector<std::string> touched;            // Each path that was opened, listed or read.

  std::vector<std::string> changes;  // Such as `write PATH TEXT` and `make PATH`.
  std::function<void(const std::string& path)> on_make;

  bool root = false;
  std::function<absl::StatusOr<ValueTree>(const LibraryQuery&)> mac;
  std::function<absl::StatusOr<std::unique_ptr<Child>>(const ChildSpec&)> start;
  std::map<std::string, std::string> variables;
  std::optional<int> own_pid;
  std::map<int, absl::Duration> cpu_clocks;

  std::map<std::pair<uint32_t, uint64_t>, uint64_t> perf_counts;  // By type and config.
  std::optional<int> perf_cpu;                                    // That of the last open.
  std::map<std::string, std::string> device_numbers;              // By path.
  std::function<absl::Status(uint32_t request, void* argument)> ioctl;

 private:
  absl::Status Touch(const std::string& path, bool exists);

  std::mutex clock_mutex_;
};

}  // namespace accelstat
