// Keeps the host's counters.
#pragma once

#include <map>
#include <string>

#include "metrics/counter.h"
#include "metrics/readings.h"
#include "metrics/snapshot.h"

namespace accelstat {

class HostTracker {
 public:
  Host Update(const HostReading& reading, const Timing& timing);

 private:
  std::map<std::string, CounterFromSource> cpu_time_;
  std::map<std::string, CounterFromSource> pressure_;
  std::map<std::string, CounterSum> dram_traffic_;
  CounterSum cpu_energy_;
  CounterSum dram_energy_;
  CounterSum package_energy_;
};

}  // namespace accelstat
