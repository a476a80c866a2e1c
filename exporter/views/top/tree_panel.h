// The tree of memory and loaded models.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "exporter/views/memory_tree.h"
#include "exporter/views/top/widgets.h"

namespace accelstat::top {

struct TreeRow {
  MemoryNode node;  // Without its children.
  std::string path;
  int depth = 0;
  std::optional<bool> open;  // Unset for a leaf.
};

// Returns the rows that are not inside a collapsed node.
std::vector<TreeRow> TreeRows(const View& view);

// Clamps the view's cursor to the tree.
Element TreePanel(View& view, int columns, int rows);

}  // namespace accelstat::top
