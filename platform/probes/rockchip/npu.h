// Reads Rockchip's NPU, on the vendor's driver (RKNPU) or on the mainline one (rocket).
//
// Two files are never read: rknpu/freq powers the NPU up, and devfreq's `load` is always 100.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "metrics/meter.h"
#include "platform/linux/board_files.h"
#include "platform/linux/sensors.h"
#include "platform/probe.h"
#include "platform/process/holder_tracker.h"

namespace accelstat::rockchip {

// Where an NPU's driver has put it.
struct NpuLayout {
  std::string driver;
  std::string bus_id;  // The name of the device that has the node.
  std::vector<std::string>
      names;  // Platform devices: one in all, or with rocket one for each core.
  std::set<std::string> nodes;

  bool operator==(const NpuLayout&) const = default;
};

// Returns NotFound if neither driver is bound to a device.
absl::StatusOr<NpuLayout> FindNpu(Os& os, const std::vector<DrmDevice>& drm_devices);

class Npu {
 public:
  Npu(Os& os, std::string model, NpuLayout layout);

  // Adds the device, its holders and its sources to `out`.
  void Read(const ScanResult& scan, Readings& out);

  const NpuLayout& layout() const { return layout_; }

 private:
  // Returns whether every core is suspended.
  bool ReadAwakeTime(DeviceReading& device, const BoardSources& sources);
  absl::Status AddInterrupts(DeviceReading& device);
  absl::Status ReadLoad(bool suspended, DeviceReading& device);
  absl::Status ReadClock(bool suspended, DeviceReading& device);
  void AddHolders(const ScanResult& scan, Readings& out);

  Os& os_;
  const std::string model_;
  const NpuLayout layout_;
  std::vector<LoadIntegrator> loads_;  // For each core that has ever been listed.
  std::optional<uint64_t> interrupts_;
  Instant last_progress_;  // When a job last ended, or the load was last 0.
  TemperatureSensors zones_ = TemperatureSensors::OfBlock({"npu"});
  HolderTracker holders_;
};

}  // namespace accelstat::rockchip
