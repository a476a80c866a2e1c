// Answers questions from Apple's libraries. It only calls and converts: what the answers mean is
// known in platform/apple/.
#pragma once

#include "platform/os/mac/hid_sensors.h"
#include "platform/os/mac/host_calls.h"
#include "platform/os/mac/io_report.h"
#include "platform/os/mac/process_calls.h"
#include "platform/os/mac/smc.h"
#include "platform/os/mac_question.h"

namespace accelstat::mac {

// Thread-safe.
class MacDoor {
 public:
  explicit MacDoor(const SymbolFinder& finder);

  absl::StatusOr<Plist> Ask(const MacQuestion& question);

 private:
  const CoreFoundation cf_;
  const Mach mach_;
  const IoRegistry registry_;
  const HostCalls host_;
  const ProcessCalls processes_;
  IoReport report_;
  Smc smc_;
  HidSensors hid_;
};

}  // namespace accelstat::mac
