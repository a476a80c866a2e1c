// Reads the video codecs (MPP) and the 2D engines (RGA) of Rockchip's kernels, as one device that
// runs no models.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "metrics/meter.h"
#include "metrics/readings.h"
#include "platform/os/os.h"
#include "platform/probes/rockchip/load_files.h"

namespace accelstat::rockchip {

inline constexpr char kRgaLoad[] = "/sys/kernel/debug/rkrga/load";

class VideoEngines {
 public:
  VideoEngines(Os& os, std::string model) : os_(os), model_(std::move(model)) {}

  // Adds the sources to `out`, and the device once any of its engines has given a load.
  void Read(Readings& out);

 private:
  absl::StatusOr<std::vector<CoreLoad>> ReadCodecs();
  absl::StatusOr<std::vector<CoreLoad>> ReadRga();
  // Adds an engine for each class of `cores` whose loads are all known.
  absl::Status AddEngines(const absl::StatusOr<std::vector<CoreLoad>>& cores,
                          DeviceReading& device);

  Os& os_;
  const std::string model_;
  bool listed_ = false;
  std::map<std::string, LoadIntegrator> loads_;  // By class.
};

}  // namespace accelstat::rockchip
