#include "exporter/views/top/keys.h"

#include <algorithm>
#include <climits>

#include "exporter/views/loads.h"
#include "exporter/views/top/tree_panel.h"
#include "util/text.h"

namespace accelstat::top {
namespace {

using ftxui::Event;

constexpr std::pair<std::string_view, std::string_view> kKeyHelp[] = {
    {"1-9  a d", "Pick an application's tab, or go to the one before or after"},
    {"Tab  m", "Switch between the processes and the tree of memory and models"},
    {"Up Down", "Move in the list. Also Page Up, Page Down, Home and End"},
    {"Enter", "Open or close a node of the tree. So do Right and Left"},
    {"x", "Open or close the whole tree"},
    {"s  r", "Sort the processes by the next column, or in reverse"},
    {"/", "Filter the processes. Enter keeps the filter, and Esc clears it"},
    {"f", "Show FLOPS in place of percent, where they are counted"},
    {"v", "Hide or show the devices"},
    {"Space  n", "Pause a replay, or step it on"},
    {"?  q", "This help, and quit"}};

void Type(const Event& key, View& view) {
  if (key == Event::Escape) view.filter.clear();
  if (key == Event::Escape || key == Event::Return) view.typing = false;
  if (key.is_character() && view.filter.size() < 200) view.filter += CleanText(key.character());
  if (key != Event::Backspace) return;
  while (!view.filter.empty() && (view.filter.back() & 0xc0) == 0x80) view.filter.pop_back();
  if (!view.filter.empty()) view.filter.pop_back();
}

void ChooseTab(char key, View& view) {
  if (!view.snapshot) return;
  const std::vector<Process>& processes = view.snapshot->processes;
  const std::ptrdiff_t tabs = std::ssize(processes) + 1;
  std::ptrdiff_t tab = view.Chosen() == nullptr ? 0 : view.Chosen() - processes.data() + 1;
  tab = key == 'a' ? (tab + tabs - 1) % tabs : key == 'd' ? (tab + 1) % tabs : key - '1';
  if (tab < tabs) view.application = tab == 0 ? "" : ApplicationKey(processes[tab - 1]);
}

void Move(const Event& key, Cursor& cursor) {
  if (key == Event::ArrowUp) cursor.row = std::max(cursor.row - 1, 0);
  if (key == Event::ArrowDown) ++cursor.row;
  if (key == Event::PageUp) cursor.row = std::max(cursor.row - cursor.page, 0);
  if (key == Event::PageDown) cursor.row += cursor.page;
  if (key == Event::Home || key.input() == "\x1b[1~") cursor.row = 0;
  if (key == Event::End || key.input() == "\x1b[4~") cursor.row = INT_MAX / 2;
}

// The first of these keys only brings up the tree.
void Fold(const Event& key, View& view) {
  if (!std::exchange(view.tree, true)) return;
  const std::vector<TreeRow> rows = TreeRows(view);
  if (rows.empty()) return;
  int& at = view.tree_cursor.row;
  at = std::min(at, static_cast<int>(rows.size()) - 1);
  const TreeRow& row = rows[at];
  if (row.open && (key == Event::Return || *row.open == (key == Event::ArrowLeft))) {
    if (view.toggled.erase(row.path) == 0) view.toggled.insert(row.path);
  } else if (key == Event::ArrowLeft) {
    while (at > 0 && row.depth > 0 && rows[at].depth >= row.depth) --at;
  }
}

Request PressLetter(char key, View& view) {
  if (key == 'q') return Request::kQuit;
  if (key == '?') view.help = true;
  if (key == 'a' || key == 'd' || (key >= '1' && key <= '9')) ChooseTab(key, view);
  if (key == 'm') view.tree = !view.tree;
  if (key == 'f') view.flops = !view.flops;
  if (key == 'v') view.devices_hidden = !view.devices_hidden;
  if (key == 's') view.sort = static_cast<SortKey>((static_cast<int>(view.sort) + 1) % kSortKeys);
  if (key == 'r') view.reversed = !view.reversed;
  if (key == '/') view.typing = true;
  if (key == 's' || key == 'r' || key == '/') view.tree = false;
  if (key == 'x') {
    view.tree = true;
    view.open_depth = view.open_depth == INT_MAX ? 0 : INT_MAX;
    view.toggled.clear();
  }
  if (!view.recorded) return Request::kNone;
  if (key == ' ' || key == 'p') view.paused = !view.paused;
  if (key == 'n') view.paused = true;
  return key == 'n' ? Request::kStep : Request::kNone;
}

}  // namespace

std::span<const std::pair<std::string_view, std::string_view>> KeyHelp() { return kKeyHelp; }

Request Press(const Event& key, View& view) {
  if (std::exchange(view.help, false)) return Request::kNone;
  if (view.typing) {
    Type(key, view);
  } else if (key.is_character()) {
    return PressLetter(key.character().front(), view);
  } else if (key == Event::Tab) {
    view.tree = !view.tree;
  } else if (key == Event::Escape) {
    view.filter.clear();
  } else if (key == Event::Return || key == Event::ArrowLeft || key == Event::ArrowRight) {
    Fold(key, view);
  } else {
    Move(key, view.tree ? view.tree_cursor : view.process_cursor);
  }
  return Request::kNone;
}

}  // namespace accelstat::top
