// All that `top` draws from: the snapshots so far, and what the user has chosen.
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

// The chosen row of a list, and the first that shows.
struct Cursor {
  int row = 0;
  int top = 0;
  int page = 1;  // How many showed last.

  // Keeps both within a list of `rows`, of which `shown` fit.
  void Fit(int rows, int shown);
};

struct View {
  Style style;
  std::string origin;  // A URL or a file. Empty for this machine.
  bool recorded = false;

  std::shared_ptr<const Snapshot> snapshot;  // Null until the first.
  History history{1000};
  uint64_t received = 0;
  std::string trouble;  // Why there are no new snapshots.
  std::string skipped;
  std::optional<absl::Duration> stale_for;
  bool ended = false;

  std::string application;  // The key of the chosen tab. Empty for all.
  bool paused = false;
  bool help = false;
  bool flops = false;
  bool devices_hidden = false;

  SortKey sort = SortKey::kLoad;
  bool reversed = false;
  std::string filter;
  bool typing = false;
  Cursor process_cursor;

  bool tree = false;  // In place of the processes.
  Cursor tree_cursor;
  int open_depth = 1;             // Nodes above it are open,
  std::set<std::string> toggled;  // but for those with these paths.

  // Null for all, which is also shown once that one has exited.
  const Process* Chosen() const;
  // That one, or all.
  std::vector<const Process*> ChosenProcesses() const;
};

}  // namespace accelstat::top
