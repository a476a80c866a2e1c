// The loads that live views draw for a device, either in total or for one process.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "metrics/snapshot.h"

namespace accelstat {

struct Load {
  std::string label;  // An engine class, `core 3`, or `awake`.
  std::optional<double> ratio;
  bool awake = false;     // The ratio is time powered on, not load.
  bool at_least = false;  // A sum over processes that may leave out some work.
  std::optional<int> core;
  std::optional<double> flops;
  std::optional<double> seconds;  // The counter of which `ratio` is the rate, if there is one.
};

// Returns a load per engine, model engines first, then the awake time if there is no engine or the
// load is a sum over clients.
std::vector<Load> LoadsOf(const Device& device);

// Returns one process's loads, which are empty if it has no busy time on the device.
std::vector<Load> LoadsOf(const Device& device, const DeviceUse& use);

// Returns a key that identifies a process across snapshots. keyOf() in web/text.js must match.
std::string ApplicationKey(const Process& process);

// These return shares of all CPUs. Where system time is not known separately, all time is user.
std::optional<CpuShare> CpuShareOf(const Host& host);
std::optional<CpuShare> CpuShareOf(const Process& process, const Snapshot& snapshot);

}  // namespace accelstat
