// All arithmetic on running counts: wraps, dips, resets, and sources that come and go.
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

// How long the state of a source or a group of processes outlives its last sighting.
inline constexpr absl::Duration kRetention = absl::Minutes(5);

// How a source's raw count behaves. Amounts are in the base unit: seconds, joules or bytes.
struct CountRule {
  double unit = 1;            // The amount that one raw count stands for.
  uint64_t modulus = 0;       // The raw count wraps to 0 here. 0 if it never does.
  double max_per_second = 1;  // The fastest that the amount can really grow.
  double max_burst = 0;       // What may arrive at once on top of that, having been held back.
  double max_dip = 0;         // A fall up to this size is a dip; a larger one is a reset.
  bool restarts = false;      // It can start again from 0: a fall below half is a reset too.
  bool counts_idle = false;   // It counts the time to leave out. The amount is the rest.
};

// The rule for a time counter of the kernel, which may be reported late or a little too high.
CountRule KernelTimeRule(double unit_seconds, double max_per_second = 1);
// The same for a device's time counter, which also resets when its driver is bound again.
CountRule DeviceTimeRule(double unit_seconds, double max_per_second = 1);
CountRule EnergyRule(double unit_joules, uint64_t modulus = 0);

// What a probe has added up itself, from a stream of figures that each cover a period.
struct Summed {
  double total = 0;
  std::optional<double> rate;  // Per second, in the last period.
  Instant since;               // When the total was 0.
};

// One reading of a running count.
struct Count {
  uint64_t raw = 0;
  Instant time;
  CountRule rule;
  // Tells apart the sources that are added up to one counter, such as CPU packages.
  std::string id;
  // Set if `raw` counts ticks of a free-running clock of unknown speed: that clock's reading.
  // `rule.unit` is then the amount that a second's worth of ticks stands for.
  std::optional<uint64_t> clock_ticks;
  // The source is powered down, so `raw` is not a new reading and nothing has been added.
  bool asleep = false;
  // A probe changes this when the count cannot be compared with its earlier ones: after a driver is
  // bound again, say, or another source has covered the time. The count is then a new baseline.
  uint64_t epoch = 0;
  // The amount gained between the two epochs, if known. Without it, the rate starts afresh too.
  std::optional<double> gain_between_epochs;
  // Changes when the clock of `clock_ticks` may have stood still, although `raw` carries on.
  uint64_t clock_epoch = 0;
  // Stands in for `raw` and its rule, and is believed as it is.
  std::optional<Summed> summed;
};

struct Timing {
  Instant started;          // When watching began. Nothing from before it is counted.
  absl::Duration interval;  // The shortest span of a rate.
};

// Turns successive raw counts into steps that are never negative. A reading that breaks the rule
// is believed only once the next one agrees with it, so a garbled value costs nothing.
class StepTracker {
 public:
  // Returns the raw counts gained since the last believed reading, 0 for the first reading, and
  // nothing while this one is in doubt.
  std::optional<uint64_t> Advance(uint64_t raw, Instant time, const CountRule& rule);

 private:
  struct Mark {
    uint64_t raw = 0;
    Instant time;
    bool steady = false;  // It last rose by a step that needed no lump.
  };
  static std::optional<uint64_t> Follow(Mark& mark, const Mark& next, const CountRule& rule);

  std::optional<Mark> believed_;
  std::optional<Mark> doubted_;
};

// Converts ticks of a clock to seconds, by comparing that clock with ours.
class TickConverter {
 public:
  // Returns nothing while the clock's speed is unknown. The ticks are then kept for a later call.
  std::optional<double> Convert(uint64_t ticks, uint64_t clock_ticks, Instant time);

  // The clock may stand still from here to the next reading.
  void Interrupt() { last_time_.reset(); }

 private:
  double pending_ticks_ = 0;
  uint64_t last_clock_ticks_ = 0;
  std::optional<Instant> last_time_;
  std::optional<double> seconds_per_tick_;
};

// The growth of a total per second, over the shortest recent span of at least one interval.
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

// What one source has counted while we watched it.
class Counter {
 public:
  // Returns the amount gained, which is never negative. A repeated reading gains nothing.
  // `zero_at` is a time at which the source did not exist yet. If that is recent, the source's
  // first reading is work done under our watch, and counts. Otherwise it is only a baseline.
  double Advance(const Count& count, const Timing& timing, std::optional<Instant> zero_at = {});

  // Per second, as of the last reading.
  std::optional<double> rate() const { return rate_; }

 private:
  std::optional<double> Measure(const Count& count, uint64_t extra_raw);
  std::optional<double> MeasureRest(const Count& count);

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

  // Per second, over the sources of the last reading. Unknown if that of any of them is.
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

// A sum that starts at its sources' own values, for counts whose past matters or that people
// compare with other tools'.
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
