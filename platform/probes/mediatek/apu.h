// Reads MediaTek's AI processing unit (APU). /dev/apusys itself is never opened.
#pragma once

#include <string>
#include <vector>

#include "platform/linux/board_files.h"
#include "platform/linux/sensors.h"
#include "platform/probe.h"
#include "platform/probes/mediatek/apu_load.h"
#include "platform/probes/mediatek/board.h"

namespace accelstat::mediatek {

class Apu {
 public:
  // `board` must outlive this object.
  Apu(Os& os, const Board& board, const ProbeOptions& options);

  // Adds the device, its clients, their owners and its sources to `out`.
  void Read(ProcessScanner& scanner, Readings& out);

 private:
  void Discover();
  void ReadApusys(ProcessScanner& scanner, DeviceReading& device, Readings& out);
  void ReadRemoteProcessor(DeviceReading& device, const BoardSources& sources);
  absl::Status ReadClockCaps(DeviceReading& device) const;
  void AddActualClocks(DeviceReading& device);

  Os& os_;
  const Board& board_;
  const bool may_query_clocks_;
  RateLimiter discovery_{absl::Seconds(30)};
  bool has_apusys_ = false;
  std::string remote_processor_;  // The sysfs folder of the Genio 350's APU, which has no apusys.
  absl::StatusOr<std::vector<std::string>> power_devices_;
  std::string wakeup_source_;
  absl::StatusOr<std::vector<std::string>> devfreq_devices_;
  TemperatureSensors zones_ = TemperatureSensors::OfBlock({"apu", "vpu"});

  AwakeTracker awake_;
  ApuLoad load_;
  RateLimiter clock_query_;
  absl::StatusOr<Gauges> actual_clocks_ = Gauges();
};

}  // namespace accelstat::mediatek
