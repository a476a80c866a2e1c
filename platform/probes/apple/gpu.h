// Reads the Apple GPU and the time used by its clients.
#pragma once

#include <map>
#include <optional>

#include "platform/probes/apple/channels.h"
#include "platform/probes/apple/clock_tables.h"
#include "platform/probes/apple/coalitions.h"
#include "platform/probes/apple/delta_tracker.h"
#include "platform/probes/apple/processes.h"
#include "platform/probes/apple/temperature.h"

namespace accelstat::apple {

class Gpu {
 public:
  explicit Gpu(Os& os) : os_(os) {}

  // Fills `device` and adds its clients and sources to `out`. Returns an error if there is no GPU.
  absl::Status Read(const CoalitionGains& coalitions, Processes& processes, DeviceReading& device,
                    Readings& out);

 private:
  // The GPU time that each process with a client has gained, by pid.
  using Gains = std::map<int, uint64_t>;

  absl::Status ReadClock(const ValueTree& channel, DeviceReading& device);
  absl::StatusOr<Gains> ReadClients(Processes& processes);
  void AddClients(const Gains& gains, const CoalitionGains& coalitions, Processes& processes,
                  DeviceReading& device, Readings& out);
  absl::Duration AwakeSinceLastRead(Instant now, const DeviceReading& device);
  void AddLoad(const Gains& gains, absl::Duration awake, Instant now, DeviceReading& device);

  Os& os_;
  ClockTables tables_;
  ClockMeter clock_;
  Thermometer thermometer_ = Thermometer::ForGpu();
  DeltaTracker clients_;
  std::optional<Instant> clients_read_;
  std::optional<Count> awake_;  // As of `clients_read_`.
  absl::Duration busy_;
  absl::Duration backlog_;  // Clients' time that exceeded the awake time.
};

}  // namespace accelstat::apple
