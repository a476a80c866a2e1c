#include "exporter/views/top/tree_panel.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "exporter/views/units.h"

namespace accelstat::top {
namespace {

void Flatten(std::vector<MemoryNode> nodes, const std::string& parent, int depth, const View& view,
             std::vector<TreeRow>& rows) {
  for (MemoryNode& node : nodes) {
    std::vector<MemoryNode> children = std::exchange(node.children, {});
    const std::string path = absl::StrCat(parent, "\n", node.name);
    const bool open = (depth < view.open_depth) != view.toggled.contains(path);
    rows.push_back(
        {std::move(node), path, depth, children.empty() ? std::nullopt : std::optional(open)});
    if (open) Flatten(std::move(children), path, depth + 1, view, rows);
  }
}

void AddTotal(const View& view, const char* title, Location location, int columns,
              Elements& lines) {
  const MemoryTotal total = TotalIn(location, view.ChosenProcesses());
  if (total.bytes == 0) return;
  std::string line = AlignLeft(title, 7) + AlignRight(Bytes(total.bytes), 8);
  for (const auto& [category, bytes] : total.categories) {
    const std::string phrase = absl::StrCat("  ", category, " ", Bytes(bytes));
    if (static_cast<int>(Columns(line + phrase)) > columns) {
      lines.push_back(Text(view.style, std::exchange(line, std::string(15, ' '))));
    }
    line += phrase;
  }
  lines.push_back(Text(view.style, line));
}

// Truncates from the left, because a model's name is usually a path whose end matters most.
std::string ShortenFromLeft(std::string_view name, size_t columns) {
  if (Columns(name) <= columns) return std::string(name);
  while (!name.empty() && (Columns(name) + 2 > columns || (name.front() & 0xc0) == 0x80)) {
    name.remove_prefix(std::max<size_t>(name.size() > 8 * columns ? name.size() / 2 : 1, 1));
  }
  return absl::StrCat("..", name);
}

}  // namespace

std::vector<TreeRow> TreeRows(const View& view) {
  std::vector<TreeRow> rows;
  if (view.snapshot) Flatten(MemoryTree(view.ChosenProcesses(), *view.snapshot), "", 0, view, rows);
  return rows;
}

Element TreePanel(View& view, int columns, int rows) {
  const Style& style = view.style;
  const int name_width = std::max(columns - 38, 16);
  const auto line = [&](std::string_view name, std::string_view id, std::string_view device,
                        std::string_view host) {
    return ftxui::hbox({Cell(style, name, -name_width), Cell(style, id, 10),
                        Cell(style, device, 15), Cell(style, host, 13)});
  };
  const auto bytes = [](std::optional<uint64_t> value) { return value ? Bytes(value) : ""; };
  Elements lines = {
      ftxui::inverted(line("MEMORY AND MODELS", "MODEL ID", "DEVICE MEMORY", "HOST MEMORY"))};
  Elements totals;
  AddTotal(view, "Device", Location::kDevice, columns, totals);
  AddTotal(view, "Host", Location::kSystem, columns, totals);
  totals.resize(std::min<size_t>(totals.size(), std::max(rows - 4, 0)));

  const std::vector<TreeRow> tree = TreeRows(view);
  Cursor& cursor = view.tree_cursor;
  const int count = static_cast<int>(tree.size());
  cursor.Fit(count, rows - 1 - static_cast<int>(totals.size()));
  for (int at = cursor.top; at < std::min(count, cursor.top + cursor.page); ++at) {
    const auto& [node, path, depth, open] = tree[at];
    const char* const marker = !open ? "  " : *open ? "- " : "+ ";
    const std::string lead = std::string(size_t{2} * depth, ' ') + marker;
    const Element element = line(lead + ShortenFromLeft(node.name, name_width - lead.size()),
                                 node.model_id ? absl::StrCat(*node.model_id) : "",
                                 bytes(node.device_bytes), bytes(node.system_bytes));
    lines.push_back(at == cursor.row ? ftxui::underlined(ftxui::bold(element)) : element);
  }
  if (tree.empty()) lines.push_back(Text(style, "No process reports memory or models."));
  lines.push_back(ftxui::filler());
  lines.insert(lines.end(), totals.begin(), totals.end());
  return ftxui::vbox(std::move(lines));
}

}  // namespace accelstat::top
