#include <array>

#include "absl/strings/str_format.h"
#include "platform/probes/apple/macos/mac_backend.h"
#include "tests/support/busy_machine.h"
#include "tests/support/fake_mac.h"

namespace accelstat {
namespace {

constexpr uint64_t kTicksInASecond = 24'000'000;

// Each job is an app of its own, and uses an eighth of the GPU and of the ANE.
class BusyMac final : public BusyMachine {
 public:
  BusyMac() {
    shared_os->inner.mac = [this](const LibraryQuery& query) { return libraries_->Query(query); };
    mac_.SetText("machdep.cpu.brand_string", "Apple M1 Max");
    mac_.SetText("kern.osproductversion", "26.5");
    mac_.SetNumbers("hw.memsize", uint64_t{1} << 34U);
    mac_.processes[1] = {.name = "launchd", .started_seconds = 1};
    mac_.coalition_ticks[1] = 0;
    mac_.cpu_ticks = {{0, 0, 0, 0}};
    mac_.services["H11ANEIn"] = {{.type = "H11ANEIn"}};
    mac_.channels["Energy Model"] = {
        {"CPU Energy", "mJ"}, {"ANE0", "mJ"}, {"DRAM0", "mJ"}, {"GPU Energy", "nJ"}};
    for (int job = 0; job < kJobs; ++job) Restart(job, {});
    libraries_.emplace(mac_.Finder());
  }

  void Tick() override {
    const std::lock_guard lock(shared_os->mutex);
    shared_os->inner.Advance(absl::Seconds(1));
    mac_.now += kTicksInASecond;
    mac_.cpu_ticks[0][0] += 50;
    mac_.cpu_ticks[0][2] += 50;
    for (FakeMac::Channel& channel : mac_.channels["Energy Model"]) {
      channel.value += channel.unit == "mJ" ? 2000 : 3'000'000'000;
      channel.updated = mac_.now;
    }
    for (Job& job : jobs_) {
      job.gpu_nanoseconds += 125'000'000;
      mac_.processes[job.pid].user_ticks += kTicksInASecond / 8;
      mac_.coalition_ticks[job.coalition] += kTicksInASecond / 8;
    }
    WriteGpu();
  }

  void Restart(int number, Successor successor) override {
    const std::lock_guard lock(shared_os->mutex);
    Job& job = jobs_.at(number);
    mac_.processes.erase(job.pid);
    mac_.coalition_ticks.erase(job.coalition);
    ++serial_;
    job = {successor.same_pid ? job.pid : 100 + serial_ % 20'000 * kJobs + number,
           static_cast<uint64_t>(serial_) + 1};
    mac_.coalition_ticks[job.coalition] = 0;
    mac_.processes[job.pid] = {
        .name = absl::StrFormat("job%d-%08d", number, successor.new_names ? serial_ : 0),
        .coalition = job.coalition,
        .started_seconds = static_cast<uint64_t>(absl::ToUnixSeconds(shared_os->WallTime())),
        .neural_bytes = 4096};
    WriteGpu();
  }

  // A Mac has no removable device, so restart the GPU driver instead.
  void SetPlugged(int device, bool plugged) override {
    const std::lock_guard lock(shared_os->mutex);
    if (device == 0) has_gpu_ = plugged;
    WriteGpu();
  }

  void Suspend(int seconds) override { shared_os->wall_step_seconds += seconds; }

 private:
  struct Job {
    int pid = 0;
    uint64_t coalition = 0;
    int64_t gpu_nanoseconds = 0;
  };

  void WriteGpu() {
    FakeMac::Entry gpu{.type = "AGXAcceleratorG13X"};
    gpu.properties["PerformanceStatistics"] = ValueTree::Dictionary{{"Device Utilization %", 50}};
    for (const Job& job : jobs_) {
      ValueTree::Array usage;
      usage.emplace_back(ValueTree::Dictionary{{"accumulatedGPUTime", job.gpu_nanoseconds}});
      gpu.children.push_back(
          {.type = "AGXDeviceUserClient",
           .id = job.coalition,
           .properties = {{"IOUserClientCreator", absl::StrCat("pid ", job.pid, ", name")},
                          {"AppUsage", usage}}});
    }
    mac_.services["AGXAccelerator"].assign(has_gpu_ ? 1 : 0, gpu);
  }

  FakeMac mac_;
  std::optional<mac::MacBackend> libraries_;
  std::array<Job, kJobs> jobs_;
  int serial_ = 0;
  bool has_gpu_ = true;
};

}  // namespace

std::unique_ptr<BusyMachine> MakeBusyMac() { return std::make_unique<BusyMac>(); }

}  // namespace accelstat
