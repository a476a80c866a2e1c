// Reads one GPU: everything but its clients.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "metrics/readings.h"
#include "platform/probes/nvidia/load_reader.h"
#include "platform/probes/nvidia/sensor_reader.h"

namespace accelstat::nvidia {

// A process in NVML's lists.
struct ListedProcess {
  std::optional<uint64_t> bytes;
  bool mps = false;
};

class Card {
 public:
  // `names` has only the device's names. Under WSL2, NVML has shown a load that is stuck at 0.
  Card(Os& os, DeviceReading names, bool in_wsl);

  // Reads the GPU's name and number, once in each epoch. This first call makes NVML start the GPU.
  Reply Identify(uint64_t epoch);

  // Each read of the probe calls one of these three. `epoch` is that of the Connection.
  void Query(uint64_t epoch);
  void NoteAsleep();
  void NoteUnread(const Reply& why);

  // Returns the device's reading, and adds its sources.
  DeviceReading Report(std::vector<Source>& sources) const;

  const std::string& bus_id() const { return names_.bus_id; }
  // The N of /dev/nvidiaN, once NVML has told it.
  std::optional<uint64_t> minor_number() const { return minor_; }
  const LoadWindow& window() const { return window_; }
  bool window_is_new() const { return window_is_new_; }
  // By pid. Empty if NVML's lists could not be read.
  const std::optional<std::map<int, ListedProcess>>& processes() const { return processes_; }
  Location memory_location() const { return memory_location_; }

 private:
  void ListProcesses();
  void SetWindow(LoadWindow window);
  void Forget(const Reply& why);

  Os& os_;
  DeviceReading names_;
  bool zero_may_be_stuck_;
  LoadReader load_reader_;
  SensorReader sensor_reader_;
  uint64_t identified_in_epoch_ = 0;
  std::optional<uint64_t> minor_;
  std::array<std::optional<Summed>, kEngines.size()> busy_;
  Location memory_location_ = Location::kDevice;

  // The latest responses.
  std::optional<Source> why_unread_;
  bool mig_ = false;
  LoadWindow window_;
  bool window_is_new_ = false;
  SensorReadings sensors_;
  Reply memory_;
  Reply listing_;
  std::optional<std::map<int, ListedProcess>> processes_;
};

}  // namespace accelstat::nvidia
