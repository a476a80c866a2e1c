// The energy counters of one IOReport group, which macOS 27 updates late or not at all.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "metrics/counter.h"
#include "util/value_tree.h"

namespace accelstat::apple {

enum Rail : uint8_t { kAneRail, kGpuRail, kCpuRail, kDramRail, kRailCount };

template <typename T>
using ByRail = std::array<T, kRailCount>;

// Energy that was used in a stretch of time.
struct EnergySpan {
  double joules = 0;
  absl::Duration length;
  Instant end;
};

// The sum of the channels that make up a rail.
struct RailCount {
  double joules = 0;
  std::optional<absl::Duration> updated;  // The last of their updates, as an uptime.
  bool always_live = false;               // The GPU's driver keeps it, not the power manager.
  std::string_view unknown_unit;          // If not empty, there is no sum.
};

// `sample` is IOReport's answer. `in_pmp` says that the CPU is known only by its clusters.
ByRail<std::optional<RailCount>> SumRails(const ValueTree& sample, bool in_pmp);

struct RailReading {
  absl::Status status;  // OK if the counter is there, and has been seen to move lately.
  bool listed = false;
  bool undecided = false;  // It is too early to tell whether it moves.
  std::optional<EnergySpan> span;
  std::optional<absl::Duration> age;
};

// An idle ANE's counter stands still, as a stalled one does. The CPU's cannot, since we run on it.
// So the CPU's counter is the clock of the others, and spans end where it moves.
class EnergyCounters {
 public:
  explicit EnergyCounters(bool in_pmp) : in_pmp_(in_pmp) {}

  ByRail<RailReading> Advance(const ValueTree& sample, Instant now);

 private:
  struct Mark {
    double joules = 0;
    double clock_joules = 0;
    absl::Duration time;          // An uptime.
    absl::Duration watched_from;  // When we first saw this value.
    bool live = false;
    bool stalled = false;
  };
  static RailReading Follow(std::optional<Mark>& mark, const RailCount& count,
                            const RailCount& clock, absl::Duration uptime, Instant now);

  bool in_pmp_;
  ByRail<std::optional<Mark>> marks_;
  absl::Duration last_uptime_;
  Instant last_asked_;
};

}  // namespace accelstat::apple
