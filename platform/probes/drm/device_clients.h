// What the clients of one DRM device tell of it, and fail to tell.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "metrics/readings.h"
#include "platform/linux/drm/devices.h"
#include "platform/os/os.h"
#include "platform/probes/drm/client_reader.h"

namespace accelstat {

class DeviceClients {
 public:
  DeviceClients(Os& os, DrmDevice device);

  const DrmDevice& device() const { return device_; }

  // Adds the device, its clients and its sources to `out`. `handles` are those on this device.
  void Report(const std::vector<const Handle*>& handles, const ScanResult& scan, Readings& out);

 private:
  std::optional<bool> IsProfiling(const std::vector<const Handle*>& handles) const;
  std::optional<ClientReading> ClientOf(const Handle& handle, Instant now) const;
  void AddSources(const absl::Status& failure, const std::vector<ClientReading>& clients,
                  Readings& out) const;

  Os* os_;
  DrmDevice device_;
  DeviceReading identity_;
  // What its clients give. Unknown until one has been seen.
  std::optional<bool> gives_time_;
  std::optional<bool> gives_memory_;
  std::optional<bool> profiling_;              // Where the driver has a switch for its time.
  std::map<std::string, std::string> owners_;  // By client id.
};

}  // namespace accelstat
