// Describes how DRM drivers differ. An unlisted driver works too, and keeps its own engine names.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/time/time.h"
#include "metrics/snapshot.h"

namespace accelstat {

struct Driver {
  std::string_view names;  // The names in sysfs and in fdinfo, separated by spaces.
  std::string_view vendor;
  std::string_view family;
  bool single_engine = false;       // The one engine is named after the device's family.
  bool reports_time = false;        // Clients normally report their busy time.
  bool omits_idle_engines = false;  // An engine has no fdinfo key until it is used.
  bool fdinfo_wakes = false;        // Reading a client's fdinfo wakes the device.
  bool omits_running_work = false;  // See Accounting.
  // If not 0, the driver counts time only while these bits are set in the `profiling` file.
  uint64_t profiling_bits = 0;
  // How long an idle device stays powered, if sysfs does not say.
  absl::Duration autosuspend_delay = absl::Seconds(10);
  // A kind of work that fdinfo leaves out, and the node through which a process submits it.
  std::string_view uncounted_work;
  std::string_view uncounted_node;
  std::string_view caveat;  // What `doctor` adds about the time per process.
  std::string_view if_no_time = "This driver does not report it, or needs a newer kernel.";
  std::string_view if_no_memory = "This driver does not report it, or needs a newer kernel.";
};

// Returns an entry with empty `names` for an unknown driver.
const Driver& FindDriver(std::string_view name);

// Returns accelstat's name for the engine class that `driver` calls `engine`.
std::string EngineClass(const Driver& driver, std::string_view family, std::string_view engine);

Location RegionLocation(std::string_view region);

}  // namespace accelstat
