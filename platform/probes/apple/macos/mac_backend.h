// The LibraryAdapter for Apple's libraries. The probes interpret its responses.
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
  explicit MacBackend(SymbolFinder finder) : finder_(std::move(finder)) {}

  absl::StatusOr<ValueTree> Query(const LibraryQuery& query) override;

 private:
  const SymbolFinder finder_;
  const CoreFoundation cf_{finder_};
  const Mach mach_{finder_};
  const IoRegistry registry_{finder_, cf_};
  const HostCalls host_{finder_, mach_};
  const ProcessCalls processes_{finder_, mach_};
  IoReport report_{finder_, cf_, mach_};
  Smc smc_{finder_, registry_, mach_};
  HidSensors hid_{finder_, cf_};
};

}  // namespace accelstat::mac
