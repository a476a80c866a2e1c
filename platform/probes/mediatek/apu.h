// MediaTek's AI processing unit. /dev/apusys itself is never opened.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "platform/probes/mediatek/apu_load.h"
#include "platform/probes/mediatek/board.h"
#include "platform/probes/mediatek/sources.h"
#include "util/rate_limiter.h"

namespace accelstat::mediatek {

class Apu {
 public:
  Apu(Os& os, const Board& board, const std::set<std::string>& intrusive, absl::Duration interval);

  // Adds the device, its clients, their owners and its sources to `out`.
  void Read(ProcessScanner& scan, Readings& out);

 private:
  void Find();
  void FindPower();
  void ReadApusys(ProcessScanner& scan, DeviceReading& device, Readings& out);
  void ReadRemoteProcessor(DeviceReading& device, Readings& out);
  void AddTrueClocks(bool powered, DeviceReading& device);

  Os& os_;
  const std::string model_;
  const bool may_ask_clocks_;
  RateLimiter finding_{absl::Seconds(30)};
  bool has_apusys_ = false;
  absl::StatusOr<std::string> remote_processor_;
  std::vector<std::string> power_devices_;
  absl::Status why_no_power_;
  std::string wakeup_source_;
  absl::StatusOr<std::vector<std::string>> caps_;
  ThermalZones zones_{{"apu", "vpu"}};

  Residency residency_;
  ApuLoad load_;
  RateLimiter asking_{absl::Seconds(10)};
  absl::StatusOr<Gauges> true_clocks_ = Gauges();
};

}  // namespace accelstat::mediatek
