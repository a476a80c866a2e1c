#include <array>
#include <condition_variable>
#include <cstring>
#include <deque>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "platform/probes/intel/ioctls.h"
#include "tests/support/busy_machine.h"
#include "tests/support/fake_linux.h"

namespace accelstat {
namespace {

constexpr char kArcFolder[] = "/sys/class/drm/card1/";
constexpr char kArcPmu[] = "/sys/bus/event_source/devices/i915_0000_03_00.0/";
constexpr uint32_t kArcPmuType = 20;
constexpr char kNpuFolder[] = "/sys/class/accel/accel0/device/";
constexpr char kNeuronFolder[] = "/sys/devices/virtual/neuron_device/neuron0/";
constexpr char kMaliFolder[] = "/sys/bus/platform/devices/13000000.mali/";
constexpr char kRaplFolder[] = "/sys/class/powercap/intel-rapl:0/";
constexpr uint64_t kRaplRange = 262'000'000'000;

// The pipe from neuron-monitor. A line has been taken in once Write() returns.
class MonitorPipe {
 public:
  void Write(std::string text, bool then_die = false) {
    std::unique_lock lock(mutex_);
    if (!running_) return;
    output_ = {std::move(text), "", then_die ? std::optional("was killed") : std::nullopt};
    busy_ = true;
    changed_.notify_all();
    changed_.wait(lock, [&] { return !busy_ || !running_; });
  }

  void AwaitReader() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return running_; });
  }

  class Reader final : public Child {
   public:
    explicit Reader(MonitorPipe& pipe) : pipe_(pipe) { pipe_.SetRunning(true); }
    ~Reader() override { pipe_.SetRunning(false); }

    Output Poll(absl::Duration /*timeout*/) override {
      std::unique_lock lock(pipe_.mutex_);
      if (!pipe_.output_ && std::exchange(pipe_.busy_, false)) pipe_.changed_.notify_all();
      pipe_.changed_.wait_for(lock, std::chrono::milliseconds(10),
                              [&] { return pipe_.output_.has_value(); });
      return std::exchange(pipe_.output_, std::nullopt).value_or(Output());
    }

   private:
    MonitorPipe& pipe_;
  };

 private:
  void SetRunning(bool running) {
    const std::lock_guard lock(mutex_);
    running_ = running;
    output_.reset();
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Child::Output> output_;
  bool running_ = false;
  bool busy_ = false;
};

absl::Status AnswerVramQuery(uint32_t /*request*/, void* argument) {
  // NOLINTBEGIN(performance-no-int-to-ptr): as the kernel does.
  auto& item = *reinterpret_cast<I915QueryItem*>(static_cast<I915Query*>(argument)->items_address);
  auto* const reply = reinterpret_cast<unsigned char*>(item.data_address);
  // NOLINTEND(performance-no-int-to-ptr)
  constexpr MemoryRegion kVram = {1, 0, 0, 8000, 5000};
  constexpr int kBytes = kI915RegionsOffset + sizeof(kVram);
  if (item.length >= kBytes) {
    reply[0] = 1;
    std::memcpy(reply + kI915RegionsOffset, &kVram, sizeof(kVram));
  }
  item.length = kBytes;
  return absl::OkStatus();
}

class BusyLinux final : public BusyMachine {
 public:
  BusyLinux() {
    options.flags = {{"neuron_monitor", "/bin/neuron-monitor"}, {"neuron_compat", "true"}};
    os_.start = [this](const ChildSpec&) { return std::make_unique<MonitorPipe::Reader>(pipe_); };
    os_.ioctl = AnswerVramQuery;
    os_.own_pid = 2;
    fake_linux::SetProcess(os_, 1, "systemd", 0, 1);
    os_.Set("/etc/passwd", "ml:x:1000:1000::/:/bin/sh");
    os_.Set("/proc/meminfo", "MemTotal: 8 kB\nMemAvailable: 5 kB\nSwapTotal: 4 kB\nSwapFree: 3 kB");
    os_.Set(In(kRaplFolder, "name"), "package-0");
    os_.Set(In(kRaplFolder, "max_energy_range_uj"), kRaplRange - 1);
    os_.files["/proc/device-tree/compatible"] = std::string("mediatek,mt8390") + '\0';
    os_.files["/dev/apusys"] = "";
    os_.links[In(kMaliFolder, "driver")] = "../drivers/mali";
    os_.Set(In(kMaliFolder, "gpu_utilization"), 25);
    os_.Set("/sys/class/devfreq/13000000.mali/cur_freq", 390'000'000);
    for (int device = 0; device < kDevices; ++device) SetPlugged(device, true);
    for (int job = 0; job < kJobs; ++job) Restart(job, {});
    WriteCounts();
  }

  void Tick() override {
    {
      const std::lock_guard lock(shared_os->mutex);
      os_.Advance(absl::Seconds(1));
      ++awake_;
      ++since_resume_;
      for (Job& job : jobs_) ++job.age;
      for (std::optional<uint64_t>& age : device_ages_) age = age ? std::optional(*age + 1) : age;
      LogCommand();
      WriteCounts();
    }
    const Fault fault = shared_os->plan("neuron-monitor");
    if (fault.kind == Fault::Kind::kNone) pipe_.Write(MonitorLine() + "\n");
    if (fault.kind == Fault::Kind::kGarbage) pipe_.Write(Garble(MonitorLine(), fault.noise) + "\n");
  }

  void Restart(int number, Successor successor) override {
    const std::lock_guard lock(shared_os->mutex);
    Job& job = jobs_.at(number);
    fake_linux::EndProcess(os_, job.pid);
    os_.links.erase(job.log);
    os_.cpu_clocks.erase(job.pid);
    ++serial_;
    if (!successor.same_pid) job.pid = NextPid();
    os_.Set("/proc/loadavg", absl::StrCat("0.1 0.1 0.1 1/9 ", last_pid_));
    job.name = absl::StrFormat("job%d-%08d", number, successor.new_names ? serial_ : 0);
    job.client = serial_;
    job.age = 0;
    job.start_ticks = 100 * Uptime() + serial_ % 100 - 100;
    const std::string id = absl::StrFormat("%064x", serial_);
    job.log = absl::StrCat("/var/log/containers/", job.name, "_ml_main-", id, ".log");
    os_.links[job.log] = "0.log";
    os_.Set(absl::StrCat("/proc/", job.pid, "/cgroup"),
            absl::StrFormat("0::/kubepods/pod%08x-1111-2222-3333-444455556666/%s", serial_, id));
    WriteJob(number);
  }

  void SetPlugged(int device, bool plugged) override {
    const std::lock_guard lock(shared_os->mutex);
    if (device_ages_.at(device).has_value() == plugged) return;
    device_ages_.at(device) = plugged ? std::optional<uint64_t>(0) : std::nullopt;
    if (!plugged) {
      os_.Remove(std::array{"/sys/class/drm/", kNpuFolder, kNeuronFolder}.at(device));
      if (device == kArc) os_.Remove(kArcPmu);
    } else if (device == kArc) {
      fake_linux::AddCard(os_, 1, "i915", "0000:03:00.0", "8086:56A5");
      os_.Set(In(kArcFolder, "device/hwmon/hwmon1/name"), "i915");
      os_.Set(In(kArcFolder, "device/hwmon/hwmon1/temp1_input"), 51'000);
      os_.Set(In(kArcFolder, "device/power/runtime_status"), "active");
      os_.Set(In(kArcFolder, "gt_act_freq_mhz"), 1200);
      os_.Set(In(kArcPmu, "type"), kArcPmuType);
      os_.Set(In(kArcPmu, "cpumask"), 0);
      os_.Set(In(kArcPmu, "events/rcs0-busy"), "config=0x0");
    } else if (device == kNpu) {
      os_.Set(In(kNpuFolder, "uevent"),
              "DRIVER=intel_vpu\nPCI_ID=8086:7D1D\nPCI_SLOT_NAME=0000:00:0b.0");
      os_.Set(In(kNpuFolder, "npu_memory_utilization"), 4096);
      os_.Set(In(kNpuFolder, "npu_current_frequency_mhz"), 950);
    } else {
      os_.Set("/sys/module/neuron/version", "2.30.2.0");
      os_.Set(In(kNeuronFolder, "info/architecture/device_name"), "Inferentia2");
      os_.Set(In(kNeuronFolder, "stats/hardware/mem_ecc_uncorrected"), 0);
      os_.Set(In(kNeuronFolder, "neuron_core0/stats/memory_usage/device_mem/total"), 1000);
      os_.Set(In(kNeuronFolder, "neuron_core1/stats/memory_usage/device_mem/total"), 0);
    }
    WriteCounts();
  }

  void Suspend(int seconds) override {
    const std::lock_guard lock(shared_os->mutex);
    asleep_ += seconds;
    shared_os->wall_step_seconds += seconds;
    since_resume_ = 0;
    WriteCounts();
  }

  void AwaitTool() override { pipe_.AwaitReader(); }
  void KillTool() override { pipe_.Write(MonitorLine().substr(0, 100), /*then_die=*/true); }

 private:
  enum { kArc, kNpu, kNeuron, kApu };  // The job of each number uses that device.

  struct Job {
    int pid = 0;
    std::string name;
    std::string log;
    int client = 0;
    int64_t start_ticks = 0;
    int64_t age = 0;
  };

  static std::string In(const char* folder, const char* file) { return absl::StrCat(folder, file); }

  int64_t Uptime() const { return awake_ + asleep_; }

  int NextPid() {
    do {
      last_pid_ = last_pid_ < 32'767 ? last_pid_ + 1 : 300;
    } while (os_.cpu_clocks.contains(last_pid_));
    return last_pid_;
  }

  // Each uses half a CPU, and a quarter of its device.
  void WriteJob(int number) {
    const Job& job = jobs_.at(number);
    fake_linux::SetProcess(os_, job.pid, job.name, static_cast<int>(50 * job.age), job.start_ticks);
    os_.cpu_clocks[job.pid] = absl::Milliseconds(500 * job.age) + absl::Nanoseconds(job.client);
    const std::string fdinfo =
        number != kArc ? "pos:\t0\n"
                       : absl::StrFormat(
                             "drm-driver:\ti915\ndrm-client-id:\t%d\ndrm-pdev:\t0000:03:00.0\n"
                             "drm-engine-render:\t%d ns\ndrm-resident-local0:\t300 KiB\n",
                             job.client, job.age * 250'000'000);
    constexpr std::array kNodes = {"/dev/dri/renderD128", "/dev/accel/accel0", "/dev/neuron0",
                                   "/dev/apusys"};
    fake_linux::SetDescriptor(os_, job.pid, 5, fdinfo, kNodes.at(number));
  }

  void WriteCounts() {
    os_.Set("/proc/uptime", Uptime());
    os_.Set("/proc/stat",
            absl::StrFormat("cpu  0 0 0 0\ncpu0 %1$d 0 0 %1$d\ncpu1 %1$d 0 0 %1$d", 50 * awake_));
    os_.Set("/proc/pressure/cpu", absl::StrCat("some avg10=0.00 total=", 250'000 * awake_));
    os_.Set(In(kRaplFolder, "energy_uj"), since_resume_ * 20'000'000 % kRaplRange);
    if (const std::optional<uint64_t> age = device_ages_[kArc]) {
      os_.Set(In(kArcFolder, "device/hwmon/hwmon1/energy1_input"), *age * 30'000'000);
      os_.perf_counts[{kArcPmuType, 0}] = *age * 250'000'000;
    }
    if (const std::optional<uint64_t> age = device_ages_[kNpu]) {
      os_.Set(In(kNpuFolder, "npu_busy_time_us"), *age * 250'000);
    }
    if (const std::optional<uint64_t> age = device_ages_[kNeuron]) {
      os_.Set(In(kNeuronFolder, "neuron_core0/stats/other_info/nc_time_in_use/total"),
              *age * 250'000'000'000);
      os_.Set(In(kNeuronFolder, "neuron_core1/stats/other_info/nc_time_in_use/total"), 0);
    }
    for (int job = 0; job < kJobs; ++job) {
      if (jobs_.at(job).pid != 0) WriteJob(job);
    }
  }

  void LogCommand() {
    for (const auto& [verb, micros] : {std::pair("start", 500'000), {"done", 750'000}}) {
      log_.push_back(
          absl::StrFormat("[%5d.%d] 7:%s,pid=%d,tgid=%d,kid=0xffffff80%08x,sc_rets=0x0\n",
                          awake_ - 1, micros, verb, jobs_[kApu].pid, jobs_[kApu].pid, awake_));
      if (log_.size() > 64) log_.pop_front();
    }
    os_.files["/proc/aputag/mdw"] = absl::StrJoin(log_, "");
  }

  std::string MonitorLine() const {
    const Job& job = jobs_[kNeuron];
    return absl::StrCat(
        R"({"neuron_runtime_data":[{"pid":)", job.pid, R"(,"neuron_runtime_tag":")", job.name,
        R"(","report":{"neuroncore_counters":{"period":1,"neuroncores_in_use":{)"
        R"("0":{"neuroncore_utilization":25,"effective_flops":1000},)"
        R"("1":{"neuroncore_utilization":0,"effective_flops":0}}},)"
        R"("execution_stats":{"period":1,"execution_summary":{"completed":10},)"
        R"("latency_stats":{"total_latency":{"p50":0.02}}},)"
        R"("memory_used":{"neuron_runtime_used_bytes":{"host":500,"neuron_device":1000},)"
        R"("loaded_models":[{"model_id":1,"name":")",
        job.name,
        R"(","subgraphs":{"sg_00":{"neuron_device_index":0,"neuroncore_index":0,)"
        R"("memory_used_bytes":{"host":20,"neuron_device":900}}}}]}}}],)"
        R"("neuron_hardware_info":{"neuron_device_count":1,"neuroncore_per_device_count":2}})");
  }

  FakeOs& os_ = shared_os->inner;
  MonitorPipe pipe_;
  std::array<Job, kJobs> jobs_;
  std::array<std::optional<uint64_t>, kDevices> device_ages_;
  std::deque<std::string> log_;
  int64_t awake_ = absl::ToInt64Seconds(os_.now);
  int64_t asleep_ = 0;
  uint64_t since_resume_ = 0;
  int serial_ = 0;
  int last_pid_ = 300;
};

}  // namespace

std::unique_ptr<BusyMachine> MakeBusyLinux() { return std::make_unique<BusyLinux>(); }

}  // namespace accelstat
