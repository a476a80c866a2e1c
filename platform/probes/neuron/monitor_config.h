// Generates neuron-monitor's config file.
#pragma once

#include <string>
#include <vector>

namespace accelstat::neuron {

// Some metric groups were renamed between generations, and each rejects the others' names.
enum class Generation {
  kCurrent,  // Tools 2.4 and later.
  kTools20,
  kTools1,  // Supports only daemons.
};

// Returns the config as JSON. All groups share one period, so that no line repeats earlier counts.
std::string MonitorConfig(Generation generation, int period_seconds,
                          const std::vector<std::string>& daemons);

}  // namespace accelstat::neuron
