#include "exporter/views/top/keys.h"

#include <algorithm>
#include <climits>
#include <utility>

#include "exporter/views/loads.h"
#include "exporter/views/top/tree_panel.h"
#include "util/text.h"

namespace accelstat::top {
namespace {

enum class Key {
  kCharacter,
  kUnknown,
  kEnter,
  kEscape,
  kTab,
  kBackspace,
  kUp,
  kDown,
  kLeft,
  kRight,
  kHome,
  kEnd,
  kPageUp,
  kPageDown
};

// What terminals send, as in xterm's "Control Sequences". FTXUI decodes keys only in its own loop.
constexpr std::pair<std::string_view, Key> kKeyBytes[] = {
    {"\r", Key::kEnter},        {"\n", Key::kEnter},     {"\x1b", Key::kEscape},
    {"\t", Key::kTab},          {"\b", Key::kBackspace}, {"\x7f", Key::kBackspace},
    {"\x1b[A", Key::kUp},       {"\x1bOA", Key::kUp},    {"\x1b[B", Key::kDown},
    {"\x1bOB", Key::kDown},     {"\x1b[C", Key::kRight}, {"\x1bOC", Key::kRight},
    {"\x1b[D", Key::kLeft},     {"\x1bOD", Key::kLeft},  {"\x1b[H", Key::kHome},
    {"\x1bOH", Key::kHome},     {"\x1b[1~", Key::kHome}, {"\x1b[F", Key::kEnd},
    {"\x1bOF", Key::kEnd},      {"\x1b[4~", Key::kEnd},  {"\x1b[5~", Key::kPageUp},
    {"\x1b[6~", Key::kPageDown}};

constexpr std::pair<std::string_view, std::string_view> kKeyHelp[] = {
    {"1-9  a d", "Pick an application's tab, or the previous or next tab"},
    {"Tab  m", "Switch between the processes and the tree of memory and models"},
    {"Up Down", "Move in the list. Also Page Up, Page Down, Home and End"},
    {"Enter", "Open or close a node of the tree. So do Right and Left"},
    {"x", "Open or close the whole tree"},
    {"s  r", "Sort the processes by the next column, or in reverse"},
    {"/", "Filter the processes. Enter keeps the filter, and Esc clears it"},
    {"f", "Show FLOPS instead of percent, where the device counts them"},
    {"v", "Hide or show the devices"}};

// Each pair of keys seeks backwards and forwards by the same distance.
constexpr std::pair<std::string_view, absl::Duration> kSeekKeys[] = {
    {",.", absl::Seconds(10)},
    {"<>", absl::Minutes(1)},
    {"[]", absl::Minutes(10)},
    {"{}", absl::Hours(1)},
    {"gG", absl::InfiniteDuration()}};

Key IdentifyKey(std::string_view bytes) {
  for (const auto& [known, key] : kKeyBytes) {
    if (bytes == known) return key;
  }
  return DecodeUtf8(bytes).value_or(CodePoint()).value >= ' ' ? Key::kCharacter : Key::kUnknown;
}

void EditFilter(Key key, std::string_view bytes, View& view) {
  if (key == Key::kEscape) view.filter.clear();
  if (key == Key::kEscape || key == Key::kEnter) view.typing = false;
  if (key == Key::kCharacter && view.filter.size() < 200) view.filter += CleanText(bytes);
  if (key != Key::kBackspace) return;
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

void Move(Key key, Cursor& cursor) {
  if (key == Key::kUp) cursor.row = std::max(cursor.row - 1, 0);
  if (key == Key::kDown) ++cursor.row;
  if (key == Key::kPageUp) cursor.row = std::max(cursor.row - cursor.page, 0);
  if (key == Key::kPageDown) cursor.row += cursor.page;
  if (key == Key::kHome) cursor.row = 0;
  if (key == Key::kEnd) cursor.row = INT_MAX / 2;
}

// Opens or closes a node of the tree. If the tree is hidden, the key only shows the tree.
void Fold(Key key, View& view) {
  if (!std::exchange(view.tree, true)) return;
  const std::vector<TreeRow> rows = TreeRows(view);
  if (rows.empty()) return;
  int& at = view.tree_cursor.row;
  at = std::min(at, static_cast<int>(rows.size()) - 1);
  const TreeRow& row = rows[at];
  if (row.open && (key == Key::kEnter || *row.open == (key == Key::kLeft))) {
    if (view.toggled.erase(row.path) == 0) view.toggled.insert(row.path);
  } else if (key == Key::kLeft) {
    while (at > 0 && row.depth > 0 && rows[at].depth >= row.depth) --at;
  }
}

Request PressReplayLetter(char key, View& view) {
  if (key == ' ' || key == 'p') view.paused = !view.paused;
  if (key == 'n' || (key == 'b' && view.playback)) {
    view.paused = true;
    return key == 'n' ? Request::kStep : Request::kStepBack;
  }
  if (!view.playback) return Request::kNone;
  Playback& playback = *view.playback;
  if (key == '+' || key == '=') playback.speed = std::min(playback.speed * 2, 256.0);
  if (key == '-') playback.speed = std::max(playback.speed / 2, 0.25);
  for (const auto& [keys, distance] : kSeekKeys) {
    if (key != keys.front() && key != keys.back()) continue;
    playback.seek_distance = key == keys.front() ? -distance : distance;
    return Request::kSeek;
  }
  return Request::kNone;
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
  return view.recorded ? PressReplayLetter(key, view) : Request::kNone;
}

}  // namespace

HelpRows KeyHelp(const View& view) {
  HelpRows rows(std::begin(kKeyHelp), std::end(kKeyHelp));
  if (view.playback) {
    rows.insert(rows.end(),
                {{"Space n b", "Pause the replay, or step to the next or the previous sample"},
                 {", .  < >", "Seek by 10 s (so do Left and Right outside the tree), or 1 min"},
                 {"[ ]  { }", "Seek by 10 min, or by 1 h"},
                 {"g G  + -", "Go to the start or the end. Double or halve the speed"}});
  } else if (view.recorded) {
    rows.emplace_back("Space  n", "Pause the replay, or step to its next sample");
  }
  if (view.one_of_several) rows.emplace_back("Esc", "Go back to the list of machines");
  rows.emplace_back("?  q", "Show this help, or quit");
  return rows;
}

std::vector<std::string_view> SplitKeys(std::string_view input) {
  std::vector<std::string_view> keys;
  while (!input.empty()) {
    size_t size = DecodeUtf8(input).value_or(CodePoint{.bytes = 1}).bytes;
    if (input.starts_with("\x1b[") || input.starts_with("\x1bO")) {
      // One final byte follows the parameters. The Linux console has a second `[` in F1 to F5.
      size = std::min(input.find_first_not_of("0123456789:;<=>?[", 2), input.size()) + 1;
    } else if (input.starts_with('\x1b') && !input.starts_with("\x1b\x1b")) {
      size = 2;  // A key with Alt, unless the input ends here.
    }
    keys.push_back(input.substr(0, size));
    input.remove_prefix(keys.back().size());
  }
  return keys;
}

Request Press(std::string_view bytes, View& view) {
  const Key key = IdentifyKey(bytes);
  if (std::exchange(view.help, false)) return Request::kNone;
  if (view.typing) {
    EditFilter(key, bytes, view);
  } else if (key == Key::kCharacter) {
    return PressLetter(bytes.front(), view);
  } else if (key == Key::kTab) {
    view.tree = !view.tree;
  } else if (key == Key::kEscape) {
    if (view.filter.empty() && view.one_of_several) return Request::kBack;
    view.filter.clear();
  } else if (view.playback && !view.tree && (key == Key::kLeft || key == Key::kRight)) {
    return PressReplayLetter(key == Key::kLeft ? ',' : '.', view);
  } else if (key == Key::kEnter || key == Key::kLeft || key == Key::kRight) {
    Fold(key, view);
  } else {
    Move(key, view.tree ? view.tree_cursor : view.process_cursor);
  }
  return Request::kNone;
}

Request Press(std::string_view bytes, OverviewView& view) {
  const Key key = IdentifyKey(bytes);
  if (std::exchange(view.help, false)) return Request::kNone;
  if (bytes == "q") return Request::kQuit;
  if (key == Key::kEnter) return Request::kOpen;
  if (bytes == "?") view.help = true;
  if (bytes == "x") view.by_machine = !view.by_machine.value_or(view.shown_by_machine);
  Move(key, view.cursor);
  view.FollowCursor();
  return Request::kNone;
}

}  // namespace accelstat::top
