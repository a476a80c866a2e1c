// Readers for runtime power management. They need no root and wake no device.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "metrics/meter.h"
#include "platform/os/files.h"

namespace accelstat {

// The files in a device's power/ folder: see Linux's Documentation/ABI/testing/sysfs-devices-power.
class RuntimePm {
 public:
  RuntimePm(Os& os, const std::string& device_folder) : os_(os), path_(device_folder + "/power/") {}

  // Returns active, resuming, suspended, suspending, unsupported or error.
  absl::StatusOr<std::string> State() const { return ReadWord(os_, path_ + "runtime_status"); }
  bool IsForcedOn() const { return OrEmpty(ReadWord(os_, path_ + "control")) == "on"; }
  absl::StatusOr<uint64_t> ActiveMillis() const { return Number("runtime_active_time"); }
  absl::StatusOr<uint64_t> SuspendedMillis() const { return Number("runtime_suspended_time"); }
  // Returns how long the idle device stays powered, which is infinite if it never suspends.
  std::optional<absl::Duration> AutosuspendDelay() const;
  // Returns the time powered on, for DeviceReading::awake.
  absl::StatusOr<Count> AwakeTime() const;

 private:
  absl::StatusOr<uint64_t> Number(const char* file) const { return ReadNumber(os_, path_ + file); }

  Os& os_;
  std::string path_;
};

// Measures the time powered on where a driver may bypass runtime PM, so that its counter stands
// still. The counter is reported once it has been seen to advance, or has reached `trusted_from`.
class AwakeTracker {
 public:
  struct Reading {
    Count awake;
    std::string source;
    bool powered = true;        // True also if the source does not give the current state.
    uint64_t milliseconds = 0;  // The source's own counter.
  };

  AwakeTracker(absl::Duration trusted_from, absl::Duration interval)
      : trusted_from_(trusted_from), interval_(interval) {}

  // Tries the runtime PM of each device folder, and then the folder of a wakeup source.
  absl::StatusOr<Reading> Read(Os& os, const std::vector<std::string>& devices,
                               const std::string& wakeup = "");

 private:
  absl::Duration trusted_from_;
  bool has_advanced_ = false;
  absl::Duration interval_;
  std::optional<Meter> meter_;
  std::optional<Reading> last_;
  Instant last_time_;
};

}  // namespace accelstat
