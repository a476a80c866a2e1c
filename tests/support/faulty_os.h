// A thread-safe Os for a fake machine, in which any call can be made to fail.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "tests/support/fake_os.h"

namespace accelstat {

struct Fault {
  enum class Kind { kNone, kError, kGarbage };
  Kind kind = Kind::kNone;
  uint64_t noise = 0;  // Picks the error, or the damage.
};

// `text` emptied, cut, doubled, with a bad byte or with a wild number.
std::string Garble(std::string text, uint64_t noise);

class FaultyOs final : public Os {
 public:
  absl::StatusOr<std::string> Read(const std::string& path, size_t offset, size_t length) override;
  absl::StatusOr<std::vector<std::string>> List(const std::string& path) override;
  absl::StatusOr<std::string> ReadLink(const std::string& path) override;
  absl::Status CheckAccess(const std::string& path) override;
  absl::StatusOr<std::string> Drain(const std::string& path, size_t length) override;
  absl::Status Write(const std::string& path, std::string_view text) override;
  absl::Status MakeFolder(const std::string& path) override;
  absl::Status RemoveFolder(const std::string& path) override;
  absl::StatusOr<std::string> DeviceNumber(const std::string& path) override;
  absl::StatusOr<std::unique_ptr<DeviceNode>> OpenNode(const std::string& path) override;
  absl::StatusOr<std::unique_ptr<PerfGroup>> OpenPerf(
      uint32_t type, int cpu, const std::vector<uint64_t>& configs) override;
  absl::StatusOr<ValueTree> Query(const LibraryQuery& question) override;
  absl::StatusOr<absl::Duration> CpuClock(int pid) override;

  absl::StatusOr<std::unique_ptr<Child>> Start(const ChildSpec& spec) override {
    return inner.Start(spec);
  }
  std::unique_ptr<Child> StandardInput() override { return nullptr; }
  std::optional<std::string> FindProgram(const std::string& /*folder*/,
                                         const std::string& /*name*/) override {
    return std::nullopt;
  }
  std::string Variable(const std::string& /*name*/) override { return ""; }
  bool IsRoot() override { return inner.IsRoot(); }
  bool IsMac() override { return inner.IsMac(); }
  Instant Now() override { return inner.Now(); }
  absl::Time WallTime() override {
    return inner.WallTime() + absl::Seconds(wall_step_seconds.load());
  }
  int TicksPerSecond() override { return inner.TicksPerSecond(); }
  int PageBytes() override { return inner.PageBytes(); }
  std::optional<int> OwnPid() override { return inner.OwnPid(); }

  FakeOs inner;
  std::mutex mutex;  // Guards `inner`, but for its clock.

  // Is asked before each call, with its path or subject and without the lock. So it may also block,
  // or change the machine. Set it before the Os is used.
  std::function<Fault(const std::string& subject)> plan = [](const std::string&) {
    return Fault();
  };
  std::atomic<int64_t> wall_step_seconds = 0;
  std::atomic<int> open_handles = 0;  // What would be descriptors.

 private:
  class Node;
  class Counters;

  template <typename Call>
  auto Pass(const std::string& subject, Call call);
};

}  // namespace accelstat
