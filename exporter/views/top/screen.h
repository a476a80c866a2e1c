// Puts the panels together.
#pragma once

#include <string>

#include "exporter/views/top/view.h"

namespace accelstat::top {

// The lines of a whole screen, with CR LF between them. Keeps the view's cursors within their
// lists.
std::string Render(View& view, int columns, int rows);

}  // namespace accelstat::top
