// The devices, with a bar and a graph for each engine or core.
#pragma once

#include "exporter/views/top/widgets.h"

namespace accelstat::top {

struct Panel {
  Element element;
  int rows = 0;
};

// Takes more than `wanted` rows only to give each engine a row of its own, and never more than
// `most`. Where even those are too few, each device gets a single row.
Panel DevicePanel(const View& view, int columns, int wanted, int most);

}  // namespace accelstat::top
