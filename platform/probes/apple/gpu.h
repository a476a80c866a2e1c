// Reads the Apple GPU and the time used by its clients.
#pragma once

#include <optional>

#include "metrics/meter.h"
#include "platform/probes/apple/channels.h"
#include "platform/probes/apple/clock_tables.h"
#include "platform/probes/apple/delta_tracker.h"
#include "platform/probes/apple/processes.h"
#include "platform/probes/apple/temperature.h"

namespace accelstat::apple {

class Gpu {
 public:
  explicit Gpu(Os& os) : os_(os) {}

  // Fills `device` and adds its clients and sources to `out`. Returns an error if there is no GPU.
  absl::Status Read(Processes& processes, DeviceReading& device, Readings& out);

 private:
  absl::Status ReadLoad(const ValueTree& service, double clients_ratio, DeviceReading& device);
  absl::Status ReadClock(const ValueTree& channel, DeviceReading& device);
  // Returns the clients' total GPU time since the last call, divided by the elapsed time.
  absl::StatusOr<double> ReadClients(Processes& processes, const DeviceReading& device,
                                     Readings& out);

  Os& os_;
  LoadIntegrator load_;
  ClockTables tables_;
  ClockMeter clock_;
  Thermometer thermometer_ = Thermometer::ForGpu();
  DeltaTracker clients_;
  std::optional<Instant> clients_read_;
};

}  // namespace accelstat::apple
