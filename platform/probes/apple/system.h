// Sysctls, and what they say of the machine.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "metrics/readings.h"
#include "metrics/source.h"
#include "platform/os/os.h"

namespace accelstat::apple {

absl::StatusOr<std::string> SysctlBytes(Os& os, const std::string& name);
absl::StatusOr<uint64_t> SysctlNumber(Os& os, const std::string& name);
std::string SysctlText(Os& os, const std::string& name);  // Empty if it cannot be read.

struct System {
  std::string chip;               // Such as Apple M3 Pro.
  bool accounts_for_ane = false;  // It is new enough to count ANE time and memory.
  bool translated = false;        // By Rosetta, under which pages and ticks have other sizes.
  // Not OK then, or on an Intel Mac or in a virtual machine, which lack Apple's accelerators.
  absl::Status silicon;
};
System ReadSystem(Os& os);

// As Diagnose(), with cures that fit a Mac.
Source DiagnoseOnMac(std::string name, const absl::Status& status, const Advice& advice,
                     std::string bus_id = "");

}  // namespace accelstat::apple
