// The part of the table that lists devices.
#pragma once

#include <string>
#include <vector>

#include "exporter/views/layout.h"
#include "metrics/snapshot.h"

namespace accelstat {

struct DeviceRows {
  std::string text;
  std::vector<std::string> legend;  // What the marks in the text mean.
};

DeviceRows RenderDevices(const std::vector<Device>& devices, Charset charset);

}  // namespace accelstat
