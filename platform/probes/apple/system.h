// Reads sysctls and identifies the machine.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "metrics/source.h"
#include "platform/os/os.h"

namespace accelstat::apple {

absl::StatusOr<uint64_t> SysctlNumber(Os& os, const std::string& name);
std::string SysctlText(Os& os, const std::string& name);  // Returns "" on any error.

struct System {
  std::string chip;               // Such as Apple M3 Pro.
  bool accounts_for_ane = false;  // This macOS version counts ANE time and memory.
  bool translated = false;        // Running under Rosetta, which changes page and tick sizes.
  // An error under Rosetta, on an Intel Mac or in a VM, where the accelerators cannot be read.
  absl::Status silicon;
};
System ReadSystem(Os& os);

// Like Diagnose(), but with advice that applies to macOS.
Source DiagnoseOnMac(std::string name, const absl::Status& status, const Advice& advice,
                     std::string bus_id = "");

}  // namespace accelstat::apple
