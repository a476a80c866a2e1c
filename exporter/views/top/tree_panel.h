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
  std::optional<bool> open;  // Unless it is a leaf.
};

// Those that are not folded away.
std::vector<TreeRow> TreeRows(const View& view);

// Keeps the view's cursor within the tree.
Element TreePanel(View& view, int columns, int rows);

}  // namespace accelstat::top
