// A simulated machine's tree, with what a tree cannot hold: a clock, permissions, perf counters and
// a vendor tool's output.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "platform/os/lockstep.h"
#include "platform/os/os.h"

namespace accelstat {

class StagedOs final : public Os {
 public:
  StagedOs(std::shared_ptr<Os> tree, bool is_root) : tree_(std::move(tree)), is_root_(is_root) {}

  void SetClock(Instant now) { nanoseconds_ = absl::ToInt64Nanoseconds(now); }
  // Paths that match the shell pattern need root. A library's query has the path of its plist.
  void Protect(std::string pattern);
  // Adds to what the tool that a probe has started writes next.
  void AddToolOutput(std::string_view text);

  absl::StatusOr<std::string> Read(const std::string& path, size_t offset, size_t length) override;
  absl::StatusOr<std::vector<std::string>> List(const std::string& path) override;
  absl::StatusOr<std::string> ReadLink(const std::string& path) override;
  absl::Status CheckAccess(const std::string& path) override;
  absl::StatusOr<std::unique_ptr<DeviceNode>> OpenNode(const std::string& path) override;
  absl::StatusOr<ValueTree> Query(const LibraryQuery& query) override;
  // A counter's value is in the file /perf/TYPE/CONFIG. Only root can open one.
  absl::StatusOr<std::unique_ptr<PerfGroup>> OpenPerf(
      uint32_t type, int cpu, const std::vector<uint64_t>& configs) override;
  absl::StatusOr<std::unique_ptr<Child>> Start(const ChildSpec& spec) override;

  // The matrix enables no intrusive source.
  absl::StatusOr<std::string> Drain(const std::string& path, size_t /*length*/) override {
    return absl::PermissionDeniedError(path);
  }
  absl::Status Write(const std::string& path, std::string_view /*text*/) override {
    return absl::PermissionDeniedError(path);
  }
  absl::Status MakeFolder(const std::string& path) override { return Write(path, ""); }
  absl::Status RemoveFolder(const std::string& path) override { return Write(path, ""); }

  // Nothing of the machine that runs the test shows through.
  std::unique_ptr<Child> StandardInput() override { return nullptr; }
  std::optional<std::string> FindProgram(const std::string& /*folder*/,
                                         const std::string& /*name*/) override {
    return std::nullopt;
  }
  std::string Variable(const std::string& /*name*/) override { return ""; }
  std::optional<int> OwnPid() override { return std::nullopt; }

  Lockstep* lockstep() override { return &lockstep_; }
  bool IsRoot() override { return is_root_; }
  Instant Now() override { return absl::Nanoseconds(nanoseconds_.load()); }
  absl::Time WallTime() override { return absl::FromUnixSeconds(1'700'000'000) + Now(); }

  absl::StatusOr<std::string> DeviceNumber(const std::string& path) override {
    return tree_->DeviceNumber(path);
  }
  bool IsMac() override { return tree_->IsMac(); }
  int TicksPerSecond() override { return tree_->TicksPerSecond(); }
  int PageBytes() override { return tree_->PageBytes(); }
  absl::StatusOr<absl::Duration> CpuClock(int pid) override { return tree_->CpuClock(pid); }

 private:
  class Tool;

  bool Denies(const std::string& path);

  const std::shared_ptr<Os> tree_;
  const bool is_root_;
  std::atomic<int64_t> nanoseconds_ = 0;
  Lockstep lockstep_;
  std::mutex mutex_;  // Guards the members below.
  std::vector<std::string> protected_;
  std::string tool_output_;
};

}  // namespace accelstat
