// Builds the readings of one DRM device from its clients.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "metrics/readings.h"
#include "platform/linux/drm/devices.h"
#include "platform/probes/drm/client_reader.h"

namespace accelstat {

class DeviceClients {
 public:
  DeviceClients(Os& os, DrmDevice device);

  const DrmDevice& device() const { return device_; }

  // Adds the device, its clients and its sources to `out`. `files` are open on this device.
  void AddReadings(const std::vector<const OpenFile*>& files, const ScanResult& scan,
                   Readings& out);

 private:
  std::optional<bool> IsProfiling(const std::vector<const OpenFile*>& files) const;
  std::optional<ClientReading> ClientOf(const OpenFile& file, Instant now) const;
  void AddSources(const absl::Status& failure, const std::vector<ClientReading>& clients,
                  Readings& out) const;

  Os* os_;
  DrmDevice device_;
  DeviceReading identity_;
  // Whether the clients report time and memory. Unknown until a client has been read.
  std::optional<bool> reports_time_;
  std::optional<bool> reports_memory_;
  std::optional<bool> profiling_;              // Set if the driver has a profiling switch.
  std::map<std::string, std::string> owners_;  // By client id.
};

}  // namespace accelstat
