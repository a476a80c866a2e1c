// The state that `top` draws: the snapshots received and the user's settings.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "exporter/views/history.h"
#include "exporter/views/layout.h"
#include "metrics/snapshot.h"

namespace accelstat::top {

struct Style {
  Charset charset = Charset::kUtf8;
  bool colour = true;
};

enum class SortKey { kLoad, kMemory, kCpu, kPid, kName, kPod };
inline constexpr int kSortKeys = 6;

// The selected row of a list, and the first visible row.
struct Cursor {
  int row = 0;
  int top = 0;
  int page = 1;  // The number of visible rows in the last frame.

  // Clamps `row` and `top` to a list of `rows` rows, of which `shown` fit on the screen.
  void Fit(int rows, int shown);
};

// The state of a replay that can seek.
struct Playback {
  absl::Duration position;  // Since the first snapshot.
  absl::Duration length;    // Of the part that has been indexed.
  bool length_known = false;
  bool seeking = false;
  double speed = 1;
  absl::Duration seek_distance;  // What the last Request::kSeek asks for.
};

struct View {
  Style style;
  std::string origin;  // A URL or a file. Empty for this machine.
  bool recorded = false;
  bool one_of_several = false;  // Esc goes back to the list of machines.
  std::optional<Playback> playback;

  std::shared_ptr<const Snapshot> snapshot;  // Null until the first one arrives.
  History history{1000};
  uint64_t received = 0;
  std::string error;  // Why there are no new snapshots.
  std::string skipped;
  std::optional<absl::Duration> stale_for;
  bool ended = false;

  std::string application;  // The ApplicationKey() of the selected tab. Empty for "all".
  bool paused = false;
  bool help = false;
  bool flops = false;
  bool devices_hidden = false;

  SortKey sort = SortKey::kLoad;
  bool reversed = false;
  std::string filter;
  bool typing = false;
  Cursor process_cursor;

  bool tree = false;  // Show the memory tree instead of the process list.
  Cursor tree_cursor;
  int open_depth = 1;             // Nodes at a lower depth are open by default.
  std::set<std::string> toggled;  // The paths of nodes that the user opened or closed.

  // Returns the selected tab's process, or null for the "all" tab or if the process has exited.
  const Process* Chosen() const;
  // Returns the selected process, or all processes if none is selected.
  std::vector<const Process*> ChosenProcesses() const;
};

}  // namespace accelstat::top
