// Tracks the energy counters of one IOReport group, which macOS 27 updates late or not at all.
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

// On macOS 27, a live counter's updates arrive up to this far apart.
inline constexpr absl::Duration kLongestBatch = absl::Milliseconds(2100);

template <typename T>
using ByRail = std::array<T, kRailCount>;

// The energy used during one period.
struct EnergySpan {
  double joules = 0;
  absl::Duration length;
  Instant end;
};

// The sum of the channels that make up a rail.
struct RailCount {
  double joules = 0;
  std::optional<absl::Duration> updated;  // The uptime at the channels' latest update.
  bool always_live = false;               // Updated by the GPU driver, so it never stalls.
  std::string_view unknown_unit;          // If set, `joules` is invalid.
};

struct RailReading {
  absl::Status status;  // OK if the counter exists and has advanced recently.
  bool listed = false;
  bool undecided = false;  // It is too early to tell whether the counter advances.
  std::optional<EnergySpan> span;
  std::optional<absl::Duration> age;
  bool batched = false;  // The counter is live, but has been seen to lag.
};

// An idle ANE's counter looks the same as a stalled counter. The CPU is never idle while we run, so
// its counter serves as the clock for the others: a span ends whenever the CPU's counter advances.
class EnergyCounters {
 public:
  // `in_pmp` selects the PMP's channel names, which give the CPU's energy only per cluster.
  explicit EnergyCounters(bool in_pmp) : in_pmp_(in_pmp) {}

  ByRail<RailReading> Advance(const ValueTree& sample, Instant now);

 private:
  struct Baseline {
    double joules = 0;
    double clock_joules = 0;
    absl::Duration time;        // An uptime.
    absl::Duration first_seen;  // The uptime at which we first saw this value.
    bool live = false;
    bool stalled = false;
  };
  static RailReading AdvanceRail(std::optional<Baseline>& baseline, const RailCount& count,
                                 const RailCount& clock, absl::Duration uptime, Instant now);

  bool in_pmp_;
  ByRail<bool> batched_{};
  ByRail<std::optional<Baseline>> baselines_;
  absl::Duration last_uptime_;
  Instant last_queried_;
};

}  // namespace accelstat::apple
