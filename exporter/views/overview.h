// Several machines in one table, for `show` and `top`.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "exporter/views/layout.h"
#include "metrics/snapshot.h"

namespace accelstat {

enum class Link { kWaiting, kUp, kSlow, kDown };

struct MachineState {
  std::string name;  // The URL as the user wrote it.
  Link link = Link::kWaiting;
  std::string problem;                       // Empty only if the link is up.
  std::shared_ptr<const Snapshot> snapshot;  // The latest one. Not null if the link is up.
};

struct OverviewRow {
  size_t machine = 0;              // An index into the machines.
  const Device* device = nullptr;  // Null for a whole machine, and for a device that has vanished.
  std::string text;
  bool vanished = false;
};

struct Overview {
  std::string titles;
  std::vector<OverviewRow> rows;
};

// Returns a row for each device, vanished ones included, or, if `by_machine`, for each machine. A
// machine whose link is not up gets one row with the reason and no old figures. Only such a row can
// exceed `columns`.
Overview MakeOverview(const std::vector<MachineState>& machines, bool by_machine, size_t columns,
                      Charset charset);

// Returns a phrase such as "20 machines, 1 down, 2 slow".
std::string CountMachines(const std::vector<MachineState>& machines);

// Returns the table that `show` prints, which is at most 80 columns wide.
std::string RenderOverview(const std::vector<MachineState>& machines, Charset charset);

}  // namespace accelstat
