// The device, host and process panels. Each is defined in the file with its name.
#pragma once

#include "exporter/views/top/widgets.h"

namespace accelstat::top {

// Returns a bar and a graph for each engine or core. Exceeds `target_rows` only to give each engine
// that is in use its own row. If that would exceed `max_rows`, a device's engines share a row.
Element DevicePanel(const View& view, int columns, int target_rows, int max_rows);

// Returns a row each for the machine's CPU, the selected processes' CPU and the DRAM. `with_extras`
// adds a row with the clock, temperature, power and pressure.
Elements HostRows(const View& view, int columns, bool with_extras);

// Returns the process list, and clamps the view's cursor to that list.
Element ProcessPanel(View& view, int columns, int rows);

}  // namespace accelstat::top
