// Reads the busy time of an Intel GPU's engines from its driver's PMU, which covers all users.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "platform/linux/drm/devices.h"
#include "platform/linux/pmu.h"
#include "platform/probes/intel/gt.h"
#include "util/rate_limiter.h"

namespace accelstat {

// i915's counters leave the GPU asleep. xe's keep it awake for as long as they are open.
class EngineCounters {
 public:
  // Adds the engine classes that can be read, and returns why the others cannot.
  absl::Status Read(Os& os, const DrmDevice& device, const std::vector<Gt>& gts,
                    std::vector<EngineReading>& engines);

  // Returns true if an engine was busy between the last two reads.
  bool worked() const { return worked_; }

  // Returns advice for when opening the counters was denied.
  const std::string& advice() const { return advice_; }

 private:
  struct Class {
    // i915 has one group with a count per engine. xe has a group per engine: active ticks, then
    // total ticks.
    std::vector<std::unique_ptr<PerfGroup>> groups;
    uint64_t last_sum = 0;
  };

  void Reopen(Os& os, const DrmDevice& device, const std::vector<Gt>& gts);
  absl::Status OpenI915(Os& os, const Pmu& pmu);
  absl::Status OpenXe(Os& os, const Pmu& pmu, const std::vector<Gt>& gts);
  absl::StatusOr<std::vector<Count>> ReadClass(Os& os, bool xe, Class& engines);

  RateLimiter retry_{absl::Seconds(10)};
  std::optional<Pmu> pmu_;
  absl::Status opened_;
  std::string advice_;
  Instant opened_at_;
  std::map<std::string, Class> classes_;
  bool worked_ = false;
};

}  // namespace accelstat
