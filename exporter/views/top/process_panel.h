// The list of processes.
#pragma once

#include "exporter/views/top/widgets.h"

namespace accelstat::top {

// Keeps the view's cursor within the list.
Element ProcessPanel(View& view, int columns, int rows);

}  // namespace accelstat::top
