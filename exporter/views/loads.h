// The load figures that a live view draws for a device, for all its users or for one.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "metrics/snapshot.h"

namespace accelstat {

struct Load {
  std::string label;  // An engine class, `core 3`, or `awake`.
  std::optional<double> ratio;
  bool awake = false;     // It is time powered on, and no load.
  bool at_least = false;  // A sum over processes, some of which cannot be read.
  std::optional<int> core;
  std::optional<double> flops;
};

// Its engines, those that models run on first. Its awake time follows where that says more.
std::vector<Load> LoadsOf(const Device& device);

// Empty if the process has no time on it.
std::vector<Load> LoadsOf(const Device& device, const DeviceUse& use);

// Null if it has not used that device.
const DeviceUse* FindUse(const Process& process, const std::string& device);

// Tells a process apart from the others of a snapshot, and stays the same in the next. The page
// makes the same key.
std::string ApplicationKey(const Process& process);

// As shares of all the machine's CPUs. Where user and system time are not told apart, all is user.
std::optional<CpuShare> CpuShareOf(const Host& host);
std::optional<CpuShare> CpuShareOf(const Process& process, const Snapshot& snapshot);

}  // namespace accelstat
