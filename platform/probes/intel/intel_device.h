// What the Intel probe asks of a GPU and of an NPU.
#pragma once

#include "metrics/readings.h"

namespace accelstat {

class IntelDevice {
 public:
  virtual ~IntelDevice() = default;

  // Adds the device and its sources to `out`.
  virtual void Read(Readings& out) = 0;
};

}  // namespace accelstat
