// The screen that lists several machines.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "exporter/views/overview.h"
#include "exporter/views/top/view.h"

namespace accelstat::top {

struct OverviewView {
  Style style;
  bool help = false;
  std::optional<bool> by_machine;  // Unset until the user chooses. The screen's size decides then.

  // The selection is a machine and one of its rows, so it stays when other rows come and go.
  size_t machine = 0;
  int row_of_machine = 0;

  // These describe the last frame.
  Cursor cursor;
  bool shown_by_machine = false;
  std::vector<size_t> machine_of_row;

  // Selects the row at the cursor.
  void FollowCursor();
};

// Returns the screen's lines, separated by CR LF. `machines` must not be empty.
std::string Render(OverviewView& view, const std::vector<MachineState>& machines, int columns,
                   int rows);

}  // namespace accelstat::top
