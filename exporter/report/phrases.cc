#include "exporter/report/phrases.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "exporter/views/units.h"

namespace accelstat {

// Long lists are cut short so that a machine with sixteen devices still fits on a line.
std::string JoinNames(Strings names) {
  constexpr size_t kMaxNames = 4;
  if (names.size() > kMaxNames) {
    const size_t more = names.size() - kMaxNames + 1;
    names.resize(kMaxNames - 1);
    names.push_back(absl::StrCat(more, " more"));
  }
  if (names.size() < 2) return absl::StrJoin(names, "");
  return absl::StrCat(absl::StrJoin(names.begin(), names.end() - 1, ", "), " and ", names.back());
}

std::string JoinClauses(Strings clauses) {
  std::erase(clauses, "");
  return absl::StrJoin(clauses, "; ");
}

std::string NameOf(const Neighbour& neighbour) {
  if (!neighbour.pid) return neighbour.process;
  return absl::StrCat(neighbour.process, " (pid ", *neighbour.pid, ")");
}

double CostPerRun(const profiles::Profile& profile, std::optional<profiles::Place> place) {
  double sum = 0;
  for (const profiles::Entry& entry : profile.devices) {
    if (place ? entry.place == place : !OverlapsDevice(entry.place)) sum += entry.cost.per_run;
  }
  return sum;
}

std::string ProfileVerdict(const profiles::Profile& profile) {
  using profiles::Place;
  const bool forecast = profile.unit != profiles::Unit::kSeconds;
  if (profile.nodes.empty()) {
    return "this profile has times for the stages of a run, but not for operators";
  }
  const double total = CostPerRun(profile);
  const auto share = [&](double cost) {
    if (!(total > 0)) return std::string();
    return absl::StrCat(" (", Percent(cost / total), forecast ? ")" : " of the time)");
  };
  uint64_t nodes = 0;
  uint64_t on_cpu = 0;
  Strings off_cpu;
  for (const profiles::Entry& device : profile.devices) {
    nodes += device.nodes;
    if (device.place == Place::kCpu) {
      on_cpu += device.nodes;
    } else {
      off_cpu.push_back((device.device.empty() ? "an unknown device" : device.device) +
                        share(device.cost.per_run));
    }
  }
  const std::string_view lead = forecast ? "forecast: would run " : "ran ";
  if (off_cpu.empty())
    return absl::StrCat(lead, "all on the CPU, with no operator on an accelerator");
  const bool certain = absl::c_none_of(
      profile.devices, [](const auto& entry) { return entry.place == Place::kUnknown; });
  const double cpu_cost = CostPerRun(profile, Place::kCpu);
  return JoinClauses(
      {absl::StrCat(lead, "on ", JoinNames(off_cpu)),
       on_cpu > 0 ? absl::StrCat(on_cpu, " of ", nodes, " nodes ", forecast ? "would fall" : "fell",
                                 " back to the CPU", share(cpu_cost))
       : certain  ? "no node is on the CPU"
                  : ""});
}

}  // namespace accelstat
