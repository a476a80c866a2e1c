#include "exporter/views/headline.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "exporter/views/details.h"
#include "exporter/views/summary.h"
#include "exporter/views/units.h"
#include "exporter/views/words.h"

namespace accelstat {
namespace {

using DeviceGroup = std::vector<const Device*>;

// A process is named if it causes at least this share of a device's load.
constexpr double kNotableShare = 0.2;

// In the order of the headline's sentences.
enum class DeviceState { kBusy, kLoadUnknown, kNoLoadCounted, kIdle, kAsleep };

DeviceState StateOf(const Device& device, const Snapshot& snapshot) {
  if (device.utilization_ratio >= kLeastLoad) return DeviceState::kBusy;
  if (!device.utilization_ratio) {
    const bool slept = AwakeRatio(device) == 0 && !device.accounting.awake_misses_work;
    return slept ? DeviceState::kAsleep : DeviceState::kLoadUnknown;
  }
  const bool in_doubt = absl::c_any_of(snapshot.processes, [&](const Process& process) {
    return process.busy_unknown.contains(device.name);
  });
  return in_doubt || IsLoadIncomplete(device) || device.accounting.busy_misses_work
             ? DeviceState::kNoLoadCounted
             : DeviceState::kIdle;
}

// Work that is attributed to a whole app may be that of any of the app's processes.
std::string UserName(const Process& process, const Snapshot& snapshot) {
  std::vector<std::string> members;
  for (const Process* member : FindMembers(process, snapshot)) members.push_back(NameOf(*member));
  if (members.empty()) return NameOf(process);
  return absl::StrCat(NameOf(process), " (with ", JoinNames(members), ")");
}

// Lists each name once, with the number of processes that have it.
std::string ListUsers(const std::vector<const Process*>& users, const Snapshot& snapshot) {
  std::vector<std::string> names;
  std::map<std::string, int> counts;
  for (const Process* user : users) {
    const std::string name = UserName(*user, snapshot);
    if (++counts[name] == 1) names.push_back(name);
  }
  for (std::string& name : names) {
    if (const int count = counts[name]; count > 1)
      absl::StrAppend(&name, " (", count, " processes)");
  }
  return JoinNames(std::move(names));
}

struct DeviceUsers {
  std::vector<const Process*> notable;  // The busiest first.
  std::vector<const Process*> slight;   // Their load is known to be above 0, but is small.
  std::vector<const Process*> untimed;  // They hold a device, and their load is unknown.
  double known_load = 0;
};

DeviceUsers FindUsers(const DeviceGroup& devices, const Snapshot& snapshot) {
  DeviceUsers users;
  std::map<const Process*, double> loads;
  for (const Process& process : snapshot.processes) {
    bool notable = false;
    bool untimed = false;
    double& load = loads[&process];
    for (const Device* device : devices) {
      const DeviceUse* const use = FindUse(process, device->name);
      if (use == nullptr || !use->attached) continue;
      const std::optional<ClassLoad> busiest = Busiest(LoadByClass(use->engines));
      const double own = busiest ? busiest->ratio : 0;
      load += own;
      users.known_load += ClaimedLoad(*use, *device);
      notable = notable ||
                own >= std::max(kLeastLoad, kNotableShare * device->utilization_ratio.value_or(0));
      untimed = untimed || !busiest || process.busy_unknown.contains(device->name);
    }
    if (notable) {
      users.notable.push_back(&process);
    } else if (untimed) {
      users.untimed.push_back(&process);
    } else if (load >= kLeastLoad) {
      users.slight.push_back(&process);
    }
  }
  absl::c_stable_sort(users.notable,
                      [&](const Process* a, const Process* b) { return loads[a] > loads[b]; });
  return users;
}

// Returns `72%`, or for several devices `60% to 72%`.
std::string LoadRange(const DeviceGroup& devices) {
  std::optional<double> lowest = 1;
  std::optional<double> highest;
  bool at_least = false;
  for (const Device* device : devices) {
    lowest = std::min(lowest, device->utilization_ratio);
    highest = std::max(highest, device->utilization_ratio);
    at_least = at_least || IsLoadIncomplete(*device);
  }
  const std::string range = Percent(lowest) == Percent(highest)
                                ? Percent(highest)
                                : absl::StrCat(Percent(lowest), " to ", Percent(highest));
  return absl::StrCat(at_least ? "at least " : "", range);
}

// Returns the end of a sentence on busy devices, which says for whom they work.
std::string ForWhom(const DeviceGroup& devices, const Snapshot& snapshot) {
  const DeviceUsers users = FindUsers(devices, snapshot);
  double load = 0;
  for (const Device* device : devices) load += device->utilization_ratio.value_or(0);
  const bool explained = users.known_load >= load / 2;
  std::string held = users.untimed.empty() || explained
                         ? ""
                         : " and held by " + ListUsers(users.untimed, snapshot);
  if (users.notable.empty() && explained && !users.slight.empty()) {
    return absl::StrCat(" for ", users.slight.size(), " processes");
  }
  if (users.notable.empty()) return held;
  const char* const share = !explained ? ", partly" : users.slight.empty() ? "" : ", mostly";
  return absl::StrCat(share, " for ", ListUsers(users.notable, snapshot), held.empty() ? "" : ",",
                      held);
}

// Returns the best sign of life of a device whose load is unknown.
std::string SignOfLife(const Device& device) {
  if (const std::optional<double> awake = AwakeRatio(device); awake > 0) {
    return absl::StrCat(" (awake ", Percent(awake), " of the time)");
  }
  return device.power_watts > 0 ? absl::StrCat(" (it draws ", Watts(device.power_watts), ")") : "";
}

std::string SentenceOn(DeviceState state, const DeviceGroup& devices, const Snapshot& snapshot) {
  const bool one = devices.size() == 1;
  std::vector<std::string> names;
  for (const Device* device : devices) names.push_back(device->name);
  const std::string subject = names.size() > 3 ? Counted(names.size(), "device") : JoinNames(names);
  const char* const is = one ? " is " : " are ";
  if (state == DeviceState::kBusy) {
    return absl::StrCat(subject, is, LoadRange(devices), " busy", ForWhom(devices, snapshot), ".");
  }
  if (state == DeviceState::kIdle) return absl::StrCat(subject, is, "idle.");
  if (state == DeviceState::kAsleep) return absl::StrCat(subject, is, "asleep.");

  const std::string finding =
      state == DeviceState::kNoLoadCounted
          ? absl::StrCat(one ? " shows" : " show", " no load, but some work may not be counted.")
          : absl::StrCat(one ? " has" : " have", " an unknown load",
                         one ? SignOfLife(*devices.front()) : "", ".");
  const std::string holders = ListUsers(FindUsers(devices, snapshot).untimed, snapshot);
  if (holders.empty()) return subject + finding;
  return one ? absl::StrCat(subject, " is held by ", holders, " and", finding)
             : absl::StrCat(subject, finding, " One or more of them are held by ", holders, ".");
}

}  // namespace

std::string Headline(const Snapshot& snapshot) {
  if (snapshot.devices.empty()) {
    return WhyNoDevices(snapshot, "The data sources below show what was tried.");
  }
  const bool only_video =
      absl::c_all_of(snapshot.devices, [](const Device& device) { return !RunsModels(device); });
  std::map<DeviceState, DeviceGroup> by_state;
  for (const Device& device : snapshot.devices) {
    const DeviceState state = StateOf(device, snapshot);
    if (RunsModels(device) || state == DeviceState::kBusy || only_video) {
      by_state[state].push_back(&device);
    }
  }
  std::vector<std::string> sentences;
  for (const auto& [state, devices] : by_state) {
    if (devices.size() > 2 || state == DeviceState::kIdle || state == DeviceState::kAsleep) {
      sentences.push_back(SentenceOn(state, devices, snapshot));
      continue;
    }
    for (const Device* device : devices) sentences.push_back(SentenceOn(state, {device}, snapshot));
  }
  return absl::StrJoin(sentences, " ");
}

}  // namespace accelstat
