// The busy time of an Intel GPU's engines, from its driver's PMU. It covers all users' work.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "metrics/readings.h"
#include "metrics/source.h"
#include "platform/linux/drm/devices.h"
#include "platform/linux/pmu.h"
#include "platform/os/os.h"
#include "platform/probes/intel/gt.h"
#include "util/rate_limiter.h"
#include "util/status.h"

namespace accelstat {

// i915's counters leave the GPU asleep. xe's keep it awake for as long as they are open.
class EngineCounters {
 public:
  // Adds the classes that can be read, and returns why the others cannot.
  absl::Status Read(Os& os, const DrmDevice& device, const std::vector<Gt>& gts,
                    std::vector<EngineReading>& engines);

  // Whether the last read found that some engine had been busy since the one before.
  bool worked() const { return worked_; }

  // What to do if the counters were refused.
  const std::string& cure() const { return cure_; }

 private:
  struct Class {
    // On i915 one group, with a count for each engine. On xe a group for each engine: its active
    // ticks, then all ticks.
    std::vector<std::unique_ptr<PerfGroup>> groups;
    uint64_t last_sum = 0;
  };

  void Reopen(Os& os, const DrmDevice& device, const std::vector<Gt>& gts);
  absl::Status OpenI915(Os& os, const Pmu& pmu);
  absl::Status OpenXe(Os& os, const Pmu& pmu, const std::vector<Gt>& gts);
  absl::StatusOr<std::vector<Count>> ReadClass(Os& os, bool xe, Class& engines);

  RateLimiter checking_{absl::Seconds(10)};
  std::optional<Pmu> pmu_;
  absl::Status opened_;
  std::string cure_;
  Instant opened_at_;
  std::map<std::string, Class> classes_;
  bool worked_ = false;
};

}  // namespace accelstat
