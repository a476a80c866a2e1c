// Reads the Mali GPU of any board. With the panfrost or panthor driver, the DRM probe gives the
// GPU's load and clients. With Arm's kbase driver, they are read here.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "platform/linux/board_files.h"
#include "platform/linux/runtime_pm.h"
#include "platform/linux/sensors.h"
#include "platform/process/holder_tracker.h"
#include "platform/process/process_scanner.h"

namespace accelstat::mali {

// Kbase's busy and idle times, `busy_time: N idle_time: N`. Both wrap at 32 bits.
inline constexpr char kDvfsCounters[] = "/sys/kernel/debug/mali0/dvfs_utilization";
struct DvfsTimes {
  uint32_t busy = 0;
  uint32_t idle = 0;
};
std::optional<DvfsTimes> ParseDvfsTimes(std::string_view text);

// Kbase's memory use: a line with the device's pages, then each context's pages and process.
inline constexpr char kMemoryFile[] = "/sys/kernel/debug/mali0/gpu_memory";
struct GpuPages {
  uint64_t total = 0;
  std::map<int, uint64_t> by_process;  // Empty if the driver names no processes.
};
std::optional<GpuPages> ParseGpuMemory(std::string_view text);

// Where a board's kernel describes the GPU. Each list has the best file first.
struct BoardFiles {
  std::vector<std::string_view> device_suffixes = {".mali", ".gpu"};
  // Takes the GPU's sysfs folder, which is empty if unknown. Returns files that give a ratio from
  // 0 to 1, or kDvfsCounters, which needs no parser.
  std::function<std::vector<NumberFile>(const std::string&)> load = [](const std::string&) {
    return std::vector<NumberFile>{{kDvfsCounters}};
  };
  std::string if_no_load;               // Advice for `doctor`.
  std::vector<NumberFile> clock;        // In hertz. These files take precedence over devfreq.
  std::optional<NumberFile> max_clock;  // In hertz. Used if devfreq lists no frequencies.
  std::vector<std::string> memory = {kMemoryFile};
};

// The probe that uses this class must list /dev/mali in ProbeSpec::device_nodes, and */gpu_memory
// in its redaction rules' address_requests.
class Gpu {
 public:
  Gpu(Os& os, std::string model, BoardFiles files, absl::Duration interval)
      : os_(os),
        model_(std::move(model)),
        files_(std::move(files)),
        awake_(kLongestSetUp, interval) {}

  // Adds the device, its clients, their owners and its sources to `out`. `has_service` says that a
  // system service, such as NNAPI's, may use the GPU for a process.
  void Read(ProcessScanner& scanner, bool has_service, Readings& out);

 private:
  // A driver that bypasses runtime PM is active only while it sets the GPU up.
  static constexpr absl::Duration kLongestSetUp = absl::Seconds(30);

  void Discover();
  absl::StatusOr<double> ReadDvfsCounters();
  void ReadLoad(bool is_off, DeviceReading& device, const BoardSources& sources);
  void ReadClock(DeviceReading& device, const BoardSources& sources);
  absl::StatusOr<GpuPages> ReadMemory();
  // Returns whether the processes could be scanned.
  bool AddClients(ProcessScanner& scanner, const GpuPages& pages, Readings& out);

  Os& os_;
  const std::string model_;
  const BoardFiles files_;
  RateLimiter discovery_{absl::Seconds(30)};
  bool present_ = false;
  std::string bus_id_;  // The same as the DRM probe's. It is set once, so the GPU keeps its name.
  std::string folder_;  // Empty if sysfs cannot be read.
  std::string driver_;
  std::optional<double> max_hertz_;
  double wake_seconds_ = 0;
  TemperatureSensors zones_ = TemperatureSensors::OfBlock({"gpu"});
  AwakeTracker awake_;
  LoadIntegrator load_;
  std::optional<DvfsTimes> last_times_;
  HolderTracker holders_;
};

}  // namespace accelstat::mali
