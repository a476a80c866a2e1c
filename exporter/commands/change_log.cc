#include "exporter/commands/change_log.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "exporter/cli/output.h"

namespace accelstat {
namespace {

// Returns the cause of the first source that fails, or else of the first that does not work.
std::string WhyProbeIsDown(const ProbeState& probe) {
  for (const SourceState state :
       {SourceState::kFailing, SourceState::kDenied, SourceState::kAbsent}) {
    for (const Source& source : probe.sources) {
      if (source.state == state) return source.detail;
    }
  }
  return "see accelstat doctor";
}

std::string DescribeForLog(const Device& device) {
  std::vector<std::string> facts = {device.model, device.bus_id};
  std::erase(facts, "");
  if (facts.empty()) return device.name;
  return absl::StrCat(device.name, " (", absl::StrJoin(facts, ", "), ")");
}

}  // namespace

void ChangeLog::Add(const Snapshot& snapshot) {
  const std::lock_guard lock(mutex_);
  AddProbes(snapshot);
  AddDevices(snapshot);
  AddHungProcesses(snapshot);
  first_snapshot_ = false;
  if (printing_) PrintLines();
}

void ChangeLog::StartPrinting() {
  const std::lock_guard lock(mutex_);
  printing_ = true;
  PrintLines();
}

void ChangeLog::PrintLines() {
  for (const std::string& line : std::exchange(lines_, {})) PrintMessage(line);
}

void ChangeLog::AddProbes(const Snapshot& snapshot) {
  for (const ProbeState& probe : snapshot.probes) {
    if (!probe.up && probes_down_.insert(probe.name).second) {
      lines_.push_back(absl::StrCat("probe ", probe.name, " is down: ", WhyProbeIsDown(probe)));
    } else if (probe.up && probes_down_.erase(probe.name) > 0) {
      lines_.push_back(absl::StrCat("probe ", probe.name, " is up again"));
    }
  }
}

void ChangeLog::AddDevices(const Snapshot& snapshot) {
  for (const std::string& name : snapshot.missing_devices) {
    if (missing_devices_.insert(name).second) {
      lines_.push_back(absl::StrCat("device ", descriptions_[name], " has vanished"));
    }
  }
  for (const Device& device : snapshot.devices) {
    const auto [known, is_new] =
        descriptions_.insert_or_assign(device.name, DescribeForLog(device));
    if (missing_devices_.erase(device.name) > 0) {
      lines_.push_back(absl::StrCat("device ", known->second, " is back"));
    } else if (is_new && !first_snapshot_) {
      lines_.push_back(absl::StrCat("device ", known->second, " has appeared"));
    }
  }
}

void ChangeLog::AddHungProcesses(const Snapshot& snapshot) {
  std::string hung;
  for (const ProbeState& probe : snapshot.probes) {
    for (const Source& source : probe.sources) {
      if (source.name == kHungProcessesSource) hung = source.detail;
    }
  }
  // A probe that is down names no process, which does not mean that none hangs.
  if (hung == hung_processes_ || (hung.empty() && !probes_down_.empty())) return;
  hung_processes_ = hung;
  lines_.push_back(hung.empty() ? "no process hangs any more"
                                : absl::StrCat(kHungProcessesSource, ": ", hung));
}

}  // namespace accelstat
