// How DRM drivers differ. One that is not listed works too, under its own words.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/time/time.h"
#include "metrics/snapshot.h"

namespace accelstat {

struct Driver {
  std::string_view names;  // In sysfs and in fdinfo, with spaces between.
  std::string_view vendor;
  std::string_view family;
  bool undivided = false;           // It has a single engine, whatever that is called.
  bool gives_time = false;          // Its clients report their busy time as a rule.
  bool omits_idle_engines = false;  // An engine has no key until it is used.
  bool fdinfo_wakes = false;        // Reading a client wakes the device.
  // If not 0, time is counted only while these bits are set in the device's `profiling`.
  uint64_t profiling_bits = 0;
  // How long an idle device stays up, where sysfs does not tell.
  absl::Duration autosuspend_delay = absl::Seconds(10);
  std::string_view uncounted_work;
  std::string_view if_no_time = "This driver does not count it, or needs a newer kernel.";
  std::string_view if_no_memory = "This driver does not count it, or needs a newer kernel.";
};

// One with empty `names` if the driver is unknown.
const Driver& FindDriver(std::string_view name);

// The class that is called `engine` by `driver`, on a device of `family`.
std::string EngineClass(const Driver& driver, std::string_view family, std::string_view engine);

Location RegionLocation(std::string_view region);

}  // namespace accelstat
