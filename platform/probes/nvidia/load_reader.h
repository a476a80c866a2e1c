// Reads the load of a GPU and of its processes. NVML has no counter of busy time: it keeps a ring
// of samples, several a second, which is read here in windows of a second or more.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "metrics/readings.h"
#include "platform/probes/nvidia/nvml.h"

namespace accelstat::nvidia {

// The first runs kernels and graphics, which NVML does not tell apart.
inline constexpr std::array kEngines = {"gpu", "enc", "dec"};

// How long the ring is known to reach back.
inline constexpr int kRingSeconds = 9;

struct LoadWindow {
  double seconds = 0;  // 0 for a window that only gives the present load.
  std::array<std::optional<double>, kEngines.size()> ratios;
  bool measured = false;  // The first ratio is from hardware counters.
  // By pid, and then by engine. A process that no sample names is left out.
  std::optional<std::map<int, std::array<double, kEngines.size()>>> processes;
  Gauges activity_ratios;
  std::vector<Source> sources;
};

// Adds a window's load to the busy time in `sum`.
inline void AddLoad(double ratio, const LoadWindow& window, Summed& sum) {
  sum.total += ratio * window.seconds;
  sum.rate = ratio;
}

class LoadReader {
 public:
  LoadReader(Os& os, std::string bus_id) : os_(os), bus_id_(std::move(bus_id)) {}

  // A shorter window could hold no sample, which would look like idleness.
  bool IsDue() const;

  // The first two end the window. After Skip(), the next one covers the pause if it was short.
  LoadWindow Read(bool mig);
  LoadWindow AssumeIdle();
  LoadWindow Skip();

 private:
  // Returns the window's length, and the Unix time of its start in microseconds.
  std::pair<double, int64_t> EndWindow();
  void ReadDevice(int64_t since, LoadWindow& window);
  void ReadProcesses(int64_t since, LoadWindow& window);
  void ReadActivity(bool mig, LoadWindow& window);

  Os& os_;
  const std::string bus_id_;
  std::optional<Instant> start_;
  bool skipped_ = false;
};

}  // namespace accelstat::nvidia
