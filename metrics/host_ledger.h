// Keeps the host's counters.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "metrics/counter.h"
#include "metrics/readings.h"
#include "metrics/snapshot.h"

namespace accelstat {

class HostLedger {
 public:
  Host Update(const HostReading& reading, const Timing& timing);

 private:
  // Starts at the kernel's own value, so that it can be compared with other tools'.
  struct SinceBoot {
    std::optional<double> start;
    CounterSum gains;

    double Advance(const std::vector<Count>& counts, const Timing& timing);
  };

  std::map<std::string, SinceBoot> cpu_time_;
  std::map<std::string, SinceBoot> pressure_;
  std::map<std::string, CounterSum> dram_traffic_;
  CounterSum cpu_energy_;
  CounterSum dram_energy_;
  CounterSum package_energy_;
};

}  // namespace accelstat
