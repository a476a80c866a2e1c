#include "exporter/analysis/verdict.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "exporter/report/phrases.h"
#include "exporter/views/summary.h"
#include "exporter/views/units.h"

namespace accelstat {
namespace {

// The share of the run from which another process's work is worth naming.
constexpr double kNamedShare = 0.05;

template <typename Test>
Words DevicesWhere(const Report& report, Test test) {
  Words names;
  for (const DeviceReport& device : report.devices) {
    if (test(device)) names.push_back(device.device);
  }
  return names;
}

Words DevicesWith(const Report& report, Answer answer) {
  return DevicesWhere(report, [&](const DeviceReport& device) { return device.answer == answer; });
}

// The engines, where the device has several kinds, and how far to trust it.
std::string WithRemarks(const DeviceReport& device, double wall_seconds) {
  Words remarks;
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
  if (device.busy_seconds->value < 0.01 * wall_seconds)
    remarks.emplace_back("under 1% of the time");
  if (remarks.empty()) return device.device;
  return absl::StrCat(device.device, " (", absl::StrJoin(remarks, ", "), ")");
}

// Who else worked the device. Empty if no one did to speak of.
std::string OtherWorker(const DeviceReport& device, double wall_seconds) {
  const double least = kNamedShare * wall_seconds;
  const bool elsewhere = device.answer == Answer::kElsewhere;
  Words holders;
  for (const Neighbour& other : device.neighbours) {
    if (other.rose || (!elsewhere && other.busy_seconds >= least)) {
      return absl::StrCat(NameOf(other), " worked ", device.device);
    }
    if (!other.busy_seconds) holders.push_back(NameOf(other));
  }
  const bool worked =
      elsewhere || std::any_of(device.engines.begin(), device.engines.end(), [&](const auto& e) {
        return e.id.RunsModels() && e.device_seconds >= least;
      });
  if (!worked || (holders.empty() && !elsewhere)) return "";
  if (holders.empty()) return "a process that cannot be seen worked " + device.device;
  return absl::StrCat(holders.size() > 1 ? "one of " : "", Listed(holders), " worked ",
                      device.device);
}

// Those that began with the run, or else those that were at work anyway.
std::string OtherWorkers(const Report& report) {
  const bool any_began = !DevicesWith(report, Answer::kElsewhere).empty();
  Words workers;
  for (const DeviceReport& device : report.devices) {
    if (any_began && device.answer != Answer::kElsewhere) continue;
    workers.push_back(OtherWorker(device, report.wall_seconds.value_or(0)));
  }
  std::erase(workers, "");
  if (workers.empty()) return "";
  return Listed(workers) + (any_began ? ", perhaps for it" : " meanwhile");
}

std::string WhatWasOpened(const Report& report) {
  const auto sideline = [](const DeviceReport& device) {
    return std::any_of(device.engines.begin(), device.engines.end(),
                       [](const EngineReport& e) { return e.own_seconds >= kMinWorkSeconds; });
  };
  const Words others = DevicesWhere(report, sideline);
  if (!others.empty()) return "it used " + Listed(others) + " only for video or copies";
  const Words idle = DevicesWhere(report, [](const auto& device) { return device.opened == true; });
  if (!idle.empty()) {
    return absl::StrCat("it opened ", Listed(idle), " and left ", idle.size() > 1 ? "them" : "it",
                        " idle");
  }
  if (report.devices.empty()) return "none was found on this machine";
  const bool known =
      DevicesWhere(report, [](const auto& device) { return !device.opened; }).empty();
  return known ? "it never opened one" : "";
}

std::string Lead(std::string_view before, const Words& names, std::string_view after = "") {
  return names.empty() ? "" : absl::StrCat(before, Listed(names), after);
}

}  // namespace

std::string RunVerdict(const Report& report, const Circumstances& run, bool blind) {
  Words loaded;
  Words woken;
  for (const DeviceReport& device : report.devices) {
    if (device.answer != Answer::kYes) continue;
    if (device.busy_seconds) {
      loaded.push_back(WithRemarks(device, run.wall_seconds));
    } else {
      woken.push_back(device.device);
    }
  }
  const Words unused = DevicesWith(report, Answer::kNo);
  const Words unknown = DevicesWith(report, Answer::kCannotTell);
  if (!loaded.empty() || !woken.empty()) {
    return Clauses(
        {Lead("ran on ", loaded, Lead(", not on ", unused)), Lead("used ", woken, ", load unknown"),
         loaded.empty() ? Lead("did not use ", unused) : "", Lead("cannot tell for ", unknown)});
  }
  const std::string workers = run.idle ? OtherWorkers(report) : "";
  if (!unknown.empty()) {
    return Clauses(
        {Lead("cannot tell whether it used ", unknown), Lead("did not use ", unused), workers});
  }
  if (blind) return "cannot tell whether it used an accelerator: a probe is failing";
  return Clauses(
      {workers.empty() ? "used no accelerator: all on the CPU" : "used no accelerator itself",
       WhatWasOpened(report), workers});
}

std::string RecordingVerdict(const Report& report) {
  const double wall_seconds = report.wall_seconds.value_or(0);
  if (report.devices.empty()) return "no accelerator is in this recording";
  if (!(wall_seconds > 0)) return "cannot tell: the recording spans no time";
  Words busy;
  for (const DeviceReport& device : report.devices) {
    if (device.answer != Answer::kYes) continue;
    const double share = std::min(device.busy_seconds->value / wall_seconds, 1.0);
    busy.push_back(absl::StrCat(device.device, " (", Percent(share), ")"));
  }
  return Clauses({Lead("busy: ", busy), Lead("ran no model: ", DevicesWith(report, Answer::kNo)),
                  Lead("load unknown: ", DevicesWith(report, Answer::kCannotTell))});
}

}  // namespace accelstat
