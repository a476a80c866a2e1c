// Answers questions from Apple's libraries. It only calls and converts: what the answers mean is
// known in platform/apple/.
#pragma once

#include "platform/probes/apple/macos/hid_sensors.h"
#include "platform/probes/apple/macos/host_calls.h"
#include "platform/probes/apple/macos/io_report.h"
#include "platform/probes/apple/macos/process_calls.h"
#include "platform/probes/apple/macos/queries.h"
#include "platform/probes/apple/macos/smc.h"

namespace accelstat::mac {

// Thread-safe.
class MacBackend final : public LibraryAdapter {
 public:
  explicit MacBackend(const SymbolFinder& finder);

  absl::StatusOr<ValueTree> Query(const LibraryQuery& question) override;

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
