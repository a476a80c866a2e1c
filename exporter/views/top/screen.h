// Combines the panels into a screen.
#pragma once

#include <string>

#include "exporter/views/top/view.h"

namespace accelstat::top {

// Returns the screen's lines, separated by CR LF. Clamps the view's cursors to their lists.
std::string Render(View& view, int columns, int rows);

}  // namespace accelstat::top
