#include "exporter/analysis/verdict.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "exporter/report/phrases.h"
#include "exporter/views/units.h"

namespace accelstat {
namespace {

// The verdict names another process if it was busy for at least this share of the run.
constexpr double kNamedShare = 0.05;

template <typename Test>
Strings DevicesWhere(const Report& report, Test test) {
  Strings names;
  for (const DeviceReport& device : report.devices) {
    if (test(device)) names.push_back(device.device);
  }
  return names;
}

Strings DevicesWith(const Report& report, Answer answer) {
  return DevicesWhere(report, [&](const DeviceReport& device) { return device.answer == answer; });
}

// Returns the device's name, with the engines used (if it has several kinds) and any caveats.
std::string NameWithRemarks(const DeviceReport& device, double wall_seconds) {
  Strings remarks;
  for (const EngineReport& engine : device.engines) {
    const std::string& name = engine.id.name;
    const bool named =
        name != device.engines.front().id.name || name != device.engines.back().id.name;
    if (named && engine.id.RunsModels() && engine.own_seconds >= kMinWorkSeconds &&
        std::count(remarks.begin(), remarks.end(), name) == 0) {
      remarks.push_back(name);
    }
  }
  if (device.busy_seconds->attribution == Attribution::kEstimate) remarks.emplace_back("estimate");
  if (device.incomplete) {
    remarks.emplace_back("time incomplete");
  } else if (device.busy_seconds->value < 0.01 * wall_seconds) {
    remarks.emplace_back("under 1% of the time");
  }
  if (remarks.empty()) return device.device;
  return absl::StrCat(device.device, " (", absl::StrJoin(remarks, ", "), ")");
}

// Returns a clause that names who else used the device, or "" if nobody used it much.
std::string OtherUserClause(const DeviceReport& device, double wall_seconds) {
  const double min_seconds = kNamedShare * wall_seconds;
  const bool elsewhere = device.answer == Answer::kElsewhere;
  Strings holders;
  for (const Neighbour& other : device.neighbours) {
    if (other.rose || (!elsewhere && other.busy_seconds >= min_seconds)) {
      return absl::StrCat(NameOf(other), " used ", device.device);
    }
    if (!other.busy_seconds) holders.push_back(NameOf(other));
  }
  const bool busy =
      elsewhere || std::any_of(device.engines.begin(), device.engines.end(), [&](const auto& e) {
        return e.id.RunsModels() && e.device_seconds >= min_seconds;
      });
  if (!busy || (holders.empty() && !elsewhere)) return "";
  if (holders.empty()) return "a hidden process used " + device.device;
  return absl::StrCat(holders.size() > 1 ? "one of " : "", JoinNames(holders), " used ",
                      device.device);
}

// Names the processes that became busy with the run or, if none did, those that were busy anyway.
std::string OtherUsersClause(const Report& report) {
  const bool any_began = !DevicesWith(report, Answer::kElsewhere).empty();
  Strings other_users;
  for (const DeviceReport& device : report.devices) {
    if (any_began && device.answer != Answer::kElsewhere) continue;
    other_users.push_back(OtherUserClause(device, report.wall_seconds.value_or(0)));
  }
  std::erase(other_users, "");
  if (other_users.empty()) return "";
  return JoinNames(other_users) +
         (any_began ? ", perhaps for " + report.command->name : " meanwhile");
}

std::string OpenedDevicesClause(const Report& report) {
  const std::string& command = report.command->name;
  const auto used_other_engine = [](const DeviceReport& device) {
    return std::any_of(device.engines.begin(), device.engines.end(),
                       [](const EngineReport& e) { return e.own_seconds >= kMinWorkSeconds; });
  };
  const Strings others = DevicesWhere(report, used_other_engine);
  if (!others.empty()) return command + " used " + JoinNames(others) + " only for video or copies";
  const Strings idle =
      DevicesWhere(report, [](const auto& device) { return device.opened == true; });
  if (!idle.empty()) {
    return command + " opened " + JoinNames(idle) + " but ran nothing on " +
           (idle.size() > 1 ? "them" : "it");
  }
  if (report.devices.empty()) return "none was found on this machine";
  const bool known = std::all_of(report.devices.begin(), report.devices.end(),
                                 [](const auto& d) { return d.opened.has_value(); });
  return known ? command + " never opened an accelerator" : "";
}

std::string ListClause(std::string_view before, const Strings& names, std::string_view after = "") {
  return names.empty() ? "" : absl::StrCat(before, JoinNames(names), after);
}

}  // namespace

std::string RunVerdict(const Report& report, const RunContext& run, bool probe_failing) {
  Strings with_load;
  for (const DeviceReport& device : report.devices) {
    if (device.answer != Answer::kYes || !device.busy_seconds) continue;
    with_load.push_back(NameWithRemarks(device, run.wall_seconds));
  }
  const Strings without_load = DevicesWhere(
      report, [](const auto& d) { return d.answer == Answer::kYes && !d.busy_seconds; });
  const Strings unused = DevicesWith(report, Answer::kNo);
  const Strings unknown = DevicesWith(report, Answer::kCannotTell);
  if (!with_load.empty() || !without_load.empty()) {
    return JoinClauses({ListClause("ran on ", with_load, ListClause(", not on ", unused)),
                        ListClause("used ", without_load, ", load unknown"),
                        with_load.empty() ? ListClause("did not use ", unused) : "",
                        ListClause("cannot tell for ", unknown)});
  }
  const std::string other_users = run.idle ? OtherUsersClause(report) : "";
  const std::string cannot_tell = "cannot tell whether " + run.command + " used ";
  if (!unknown.empty()) {
    return JoinClauses(
        {ListClause(cannot_tell, unknown), ListClause("did not use ", unused), other_users});
  }
  if (probe_failing) return cannot_tell + "an accelerator: a probe is failing";
  return JoinClauses(
      {other_users.empty() ? "used no accelerator: all on the CPU" : "used no accelerator itself",
       OpenedDevicesClause(report), other_users});
}

std::string RecordingVerdict(const Report& report) {
  const double wall_seconds = report.wall_seconds.value_or(0);
  if (report.devices.empty()) return "this recording has no accelerator";
  if (!(wall_seconds > 0)) return "cannot tell: the recording spans no time";
  Strings busy;
  for (const DeviceReport& device : report.devices) {
    if (device.answer != Answer::kYes) continue;
    const double share = std::min(device.busy_seconds->value / wall_seconds, 1.0);
    busy.push_back(
        absl::StrCat(device.device, device.incomplete ? " (at least " : " (", Percent(share), ")"));
  }
  return JoinClauses({ListClause("busy: ", busy),
                      ListClause("ran no model: ", DevicesWith(report, Answer::kNo)),
                      ListClause("load unknown: ", DevicesWith(report, Answer::kCannotTell))});
}

}  // namespace accelstat
