// Reads a GPU's energy, clocks, temperatures, fans, throttling and errors.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "metrics/meter.h"
#include "metrics/readings.h"
#include "platform/probes/nvidia/nvml.h"

namespace accelstat::nvidia {

struct SensorReadings {
  DeviceReading device;  // Without names, load or memory.
  std::vector<Source> sources;
};

class SensorReader {
 public:
  SensorReader(Os& os, std::string bus_id) : os_(os), bus_id_(std::move(bus_id)) {}

  // `epoch` is that of the Connection: power is not integrated over a time when NVML was closed.
  SensorReadings Read(uint64_t epoch);

 private:
  // Makes a query, and adds its Source.
  ValueTree Get(const LibraryTopic& topic, const char* source, SensorReadings& out);
  void AddEnergy(uint64_t epoch, SensorReadings& out);
  void AddErrors(SensorReadings& out);

  Os& os_;
  const std::string bus_id_;
  const Timing timing_{.started = os_.Now(), .interval = absl::Milliseconds(500)};
  Counter counter_;
  Summed energy_{.since = -absl::InfiniteDuration()};
  RateIntegrator power_{RateIntegrator::Rule::kMeanOfBothReadings};
  uint64_t power_epoch_ = 0;
};

}  // namespace accelstat::nvidia
