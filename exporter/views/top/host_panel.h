// The CPU, of the machine and of the chosen applications, and the DRAM.
#pragma once

#include "exporter/views/top/widgets.h"

namespace accelstat::top {

// A row each. With `roomy`, one more has the clock, temperature, power and pressure.
Elements HostRows(const View& view, int columns, bool roomy);

}  // namespace accelstat::top
