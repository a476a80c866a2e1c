// Apple's GPU, and the time of its clients.
#pragma once

#include <optional>

#include "metrics/meter.h"
#include "platform/probes/apple/channels.h"
#include "platform/probes/apple/clock_tables.h"
#include "platform/probes/apple/growth.h"
#include "platform/probes/apple/processes.h"
#include "platform/probes/apple/temperature.h"

namespace accelstat::apple {

class Gpu {
 public:
  explicit Gpu(Os& os) : os_(os) {}

  // Fills `device`, and adds its clients and sources to `out`. Returns why there is no GPU, if so.
  absl::Status Read(Processes& processes, DeviceReading& device, Readings& out);

 private:
  absl::Status ReadLoad(const ValueTree& service, double clients_ratio, DeviceReading& device);
  absl::Status ReadClock(const ValueTree& channel, DeviceReading& device);
  // Returns the sum of their shares of the time since the last call.
  absl::StatusOr<double> ReadClients(Processes& processes, const DeviceReading& device,
                                     Readings& out);

  Os& os_;
  LoadIntegrator load_;
  ClockTables tables_;
  ClockMeter clock_;
  Thermometer thermometer_ = Thermometer::OfGpu();
  Growth clients_;
  std::optional<Instant> clients_read_;
};

}  // namespace accelstat::apple
