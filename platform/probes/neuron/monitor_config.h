// The config file that neuron-monitor is given.
#pragma once

#include <string>
#include <vector>

namespace accelstat::neuron {

// Each refuses the names that the others have for some groups.
enum class Generation {
  kCurrent,  // Tools 2.4 and later.
  kTools20,
  kTools1,  // Knows only daemons.
};

// All groups get one period, or a line might repeat counts that an earlier one gave.
std::string MonitorConfig(Generation generation, int period_seconds,
                          const std::vector<std::string>& daemons);

}  // namespace accelstat::neuron
