// Reads the ANE time and the energy that macOS attributes to each coalition, which is an app with
// its helpers and children.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "metrics/readings.h"
#include "platform/os/os.h"
#include "platform/probes/apple/delta_tracker.h"
#include "platform/probes/apple/system.h"

namespace accelstat::apple {

// What each coalition has gained since the last reading.
struct CoalitionGains {
  // Empty until any coalition's count is above 0, because a driver may never fill in a counter.
  using ById = std::optional<DeltaTracker::Counts>;

  absl::Status status;
  Instant time;
  std::optional<Instant> since;  // Empty for the first reading.
  ById ane_nanoseconds;
  ById ane_nanojoules;
  ById gpu_nanojoules;
};

// Returns the source of a device's energy per process, given its counter in `gains`.
Source DiagnoseAppEnergy(const CoalitionGains& gains, const CoalitionGains::ById& nanojoules,
                         std::string_view gives, const std::string& bus_id);

class Coalitions {
 public:
  CoalitionGains Read(Os& os, const System& system);

 private:
  class Column {
   public:
    CoalitionGains::ById Advance(const ValueTree& coalitions, const char* key);

   private:
    DeltaTracker deltas_;
    bool filled_in_ = false;
  };

  std::optional<Instant> last_read_;
  Column ane_time_;
  Column ane_energy_;
  Column gpu_energy_;
};

// Returns a client's energy, from a sum that restarts at 0 if the client was missing for a while.
Count ClientEnergy(uint64_t nanojoules, Instant now);

}  // namespace accelstat::apple
