// The Mali GPU of a MediaTek chip. Under panfrost or panthor, the DRM probe gives its load.
#pragma once

#include <set>
#include <string>

#include "platform/mediatek/board.h"
#include "platform/mediatek/mali_load.h"
#include "platform/mediatek/residency.h"
#include "platform/mediatek/sources.h"
#include "platform/probe.h"
#include "platform/process/process_walk.h"

namespace accelstat::mediatek {

class Mali {
 public:
  Mali(Os& os, const Board& board, bool may_disturb, absl::Duration interval)
      : os_(os),
        model_(board.name + " Mali"),
        residency_(/*tracked=*/false, interval),
        load_(may_disturb) {}

  // Adds the device, its clients, their owners and its sources to `out`.
  void Read(ProcessWalk& walk, Readings& out);

 private:
  void Find();
  absl::StatusOr<std::string> ReadClock(DeviceReading& device);
  absl::StatusOr<GpuPages> ReadMemory();
  void AddClients(ProcessWalk& walk, const GpuPages& pages, const std::string& bus_id,
                  Readings& out);

  Os& os_;
  const std::string model_;
  Every finding_{absl::Seconds(30)};
  bool present_ = false;
  std::string bus_id_;  // As the DRM probe has it. It stays, so that the GPU keeps its name.
  std::string folder_;  // Empty where sysfs is closed to us.
  std::string driver_;
  std::optional<double> top_hertz_;
  ThermalZones zones_{{"gpu"}};
  Residency residency_;
  MaliLoad load_;
  std::set<std::string> owners_;
};

}  // namespace accelstat::mediatek
