// Turns raw counts into counters that never fall, despite wraps, dips, resets and missing readings.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"

namespace accelstat {

// A point on the monotonic clock, which stands still while the machine is suspended.
using Instant = absl::Duration;

// How long the state of a source or of a process group is kept after it was last seen.
inline constexpr absl::Duration kRetention = absl::Minutes(5);

// How a source's raw count behaves. Amounts are in the base unit: seconds, joules or bytes.
struct CountRule {
  double unit = 1;            // The amount that one raw count stands for.
  uint64_t modulus = 0;       // The raw count wraps to 0 here. 0 if it never does.
  double max_per_second = 1;  // The fastest that the amount can really grow.
  double max_burst = 0;       // Extra amount that may arrive at once, if reported late.
  double max_dip = 0;         // A fall up to this size is a dip; a larger one is a reset.
  bool restarts = false;      // The count can restart at 0, so a fall below half is a reset.
  bool counts_idle = false;   // The count is idle time. The amount is the remaining time.
};

// The rule for a time counter of the kernel, which may be reported late or a little too high.
CountRule KernelTimeRule(double unit_seconds, double max_per_second = 1);
// The same for a device's time counter, which also resets when its driver is bound again.
CountRule DeviceTimeRule(double unit_seconds, double max_per_second = 1);
CountRule EnergyRule(double unit_joules, uint64_t modulus = 0);

// A total that a probe has added up itself, from reports that each cover a period.
struct Summed {
  double total = 0;
  std::optional<double> rate;  // Per second, in the last period.
  Instant since;               // When the total was 0.
};

// One reading of a cumulative count.
struct Count {
  uint64_t raw = 0;
  Instant time;
  CountRule rule;
  // Distinguishes the sources that are summed into one counter, such as CPU packages.
  std::string id;
  // If `raw` counts ticks of a clock of unknown speed, this is that clock's current value.
  // `rule.unit` is then the amount that one second of ticks stands for.
  std::optional<uint64_t> clock_ticks;
  // The source is powered down, so it has gained nothing and `raw` is ignored.
  bool asleep = false;
  // A probe changes this when the count cannot be compared with its earlier ones: after a driver is
  // bound again, say, or another source has covered the time. The count is then a new baseline.
  uint64_t epoch = 0;
  // The amount gained between the two epochs, if known. Without it, the rate starts afresh too.
  std::optional<double> gain_between_epochs;
  // Changes when the clock of `clock_ticks` may have stood still, although `raw` carries on.
  uint64_t clock_epoch = 0;
  // If set, this is used without checks in place of `raw` and `rule`.
  std::optional<Summed> summed;
};

struct Timing {
  Instant started;          // When sampling began. Nothing from before then is counted.
  absl::Duration interval;  // The shortest time over which a rate is computed.
};

// Turns successive raw counts into steps that are never negative. A reading that breaks the rule is
// accepted only if the next one agrees with it, so a single corrupt value has no effect.
class StepTracker {
 public:
  // Returns the raw counts gained since the last accepted reading: 0 for the first reading, and
  // nothing for a suspect one.
  std::optional<uint64_t> Advance(uint64_t raw, Instant time, const CountRule& rule);

 private:
  struct Mark {
    uint64_t raw = 0;
    Instant time;
    bool steady = false;  // The last rise was within `max_per_second`.
  };
  static std::optional<uint64_t> Follow(Mark& mark, const Mark& next, const CountRule& rule);

  std::optional<Mark> accepted_;
  std::optional<Mark> suspect_;
};

// Converts ticks of a clock to seconds, by comparing that clock with ours.
class TickConverter {
 public:
  // Returns nothing while the clock's speed is unknown. The ticks are then kept for a later call.
  std::optional<double> Convert(uint64_t ticks, uint64_t clock_ticks, Instant time);

  // Says that the clock may stand still before the next reading.
  void Interrupt() { last_time_.reset(); }

 private:
  double pending_ticks_ = 0;
  uint64_t last_clock_ticks_ = 0;
  std::optional<Instant> last_time_;
  std::optional<double> seconds_per_tick_;
};

// Computes a total's growth per second, over the shortest recent span of at least one interval.
class RateWindow {
 public:
  // `time` must rise from call to call. Returns nothing until the points span an interval.
  std::optional<double> Add(Instant time, double total, absl::Duration interval);

 private:
  struct Point {
    Instant time;
    double total = 0;
  };
  std::deque<Point> points_;
};

// Tracks what one source has counted since sampling began.
class Counter {
 public:
  // Returns the amount gained, which is never negative. A repeated reading gains nothing. `zero_at`
  // is a time when the source did not exist yet. If that time is recent, the first reading counts
  // as work. Otherwise the first reading is only a baseline.
  double Advance(const Count& count, const Timing& timing, std::optional<Instant> zero_at = {});

  // Per second, as of the last reading.
  std::optional<double> rate() const { return rate_; }

 private:
  std::optional<double> Measure(const Count& count, uint64_t extra_raw);
  std::optional<double> MeasureNonIdle(const Count& count);

  double AdvanceSummed(const Summed& summed, Instant time);
  double StartEpoch(const Count& count, const Timing& timing);

  StepTracker steps_;
  TickConverter ticks_;
  RateWindow window_;
  std::optional<Instant> last_time_;
  std::optional<Instant> last_idle_time_;
  double idle_surplus_ = 0;
  uint64_t epoch_ = 0;
  uint64_t clock_epoch_ = 0;
  bool from_zero_ = false;
  double total_ = 0;
  std::optional<double> rate_;
};

// The sum of several sources, any of which may be missing from a reading, or be new.
class CounterSum {
 public:
  // Returns the amount gained.
  double Advance(const std::vector<Count>& counts, const Timing& timing);

  double total() const { return total_; }

  // Per second, summed over the sources of the last reading. Unknown if any of their rates is.
  std::optional<double> rate() const { return rate_; }

 private:
  struct Source {
    Counter counter;
    Instant seen;
  };
  std::map<std::string, Source> sources_;
  double total_ = 0;
  std::optional<double> rate_;
};

// A sum that starts at its sources' own values in place of 0, for counts whose history matters or
// that people compare with other tools.
class CounterFromSource {
 public:
  // Returns the total.
  double Advance(const std::vector<Count>& counts, const Timing& timing);

  std::optional<double> rate() const { return gains_.rate(); }

 private:
  std::optional<double> start_;
  CounterSum gains_;
};

}  // namespace accelstat
