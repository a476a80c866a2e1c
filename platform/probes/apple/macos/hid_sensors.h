// Reads temperatures from the HID event system, for macOS versions whose SMC does not list them.
#pragma once

#include <cstdint>
#include <mutex>

#include "platform/probes/apple/macos/core_foundation.h"

namespace accelstat::mac {

// Thread-safe.
class HidSensors {
 public:
  HidSensors(const SymbolFinder& finder, const CoreFoundation& cf)
      : cf_(cf), calls_(finder, kIoKitPath), client_(cf.Own(nullptr)) {}

  // See mac_topic::kHidTemperatures.
  absl::StatusOr<ValueTree> Read();

 private:
  struct Calls : Symbols {
    using Symbols::Symbols;
    CfRef (*create)(CfRef) = Find("IOHIDEventSystemClientCreate");
    void (*set_matching)(CfRef, CfRef) = Find("IOHIDEventSystemClientSetMatching");
    CfRef (*services)(CfRef) = Find("IOHIDEventSystemClientCopyServices");
    CfRef (*property)(CfRef, CfRef) = Find("IOHIDServiceClientCopyProperty");
    CfRef (*event)(CfRef, int64_t type, int32_t, int64_t) = Find("IOHIDServiceClientCopyEvent");
    double (*value)(CfRef, int32_t field) = Find("IOHIDEventGetFloatValue");
  };

  void Connect();

  const CoreFoundation& cf_;
  const Calls calls_;
  std::mutex mutex_;
  CfOwned client_;
};

}  // namespace accelstat::mac
