// The Mali GPU of a MediaTek chip. Under panfrost or panthor, the DRM probe gives its load.
#pragma once

#include <set>
#include <string>

#include "metrics/readings.h"
#include "metrics/source.h"
#include "platform/probes/mediatek/board.h"
#include "platform/probes/mediatek/mali_load.h"
#include "platform/probes/mediatek/residency.h"
#include "platform/probes/mediatek/sources.h"
#include "platform/process/process_scanner.h"
#include "util/rate_limiter.h"
#include "util/status.h"

namespace accelstat::mediatek {

class Mali {
 public:
  Mali(Os& os, const Board& board, bool may_disturb, absl::Duration interval)
      : os_(os),
        model_(board.name + " Mali"),
        residency_(/*tracked=*/false, interval),
        load_(may_disturb) {}

  // Adds the device, its clients, their owners and its sources to `out`.
  void Read(ProcessScanner& scan, Readings& out);

 private:
  void Find();
  absl::StatusOr<std::string> ReadClock(DeviceReading& device);
  absl::StatusOr<GpuPages> ReadMemory();
  void AddClients(ProcessScanner& scan, const GpuPages& pages, const std::string& bus_id,
                  Readings& out);

  Os& os_;
  const std::string model_;
  RateLimiter finding_{absl::Seconds(30)};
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
