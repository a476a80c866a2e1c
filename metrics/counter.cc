#include "metrics/counter.h"

#include <algorithm>
#include <utility>

namespace accelstat {
namespace {

// Allows for the delay between reading a source's count and reading our clock.
constexpr double kClockSlackSeconds = 0.25;

// Lets a sample that is a little early still end a span of "one interval".
constexpr double kIntervalTolerance = 0.95;

// How long the process scan may take to find a new client, in addition to two intervals.
constexpr absl::Duration kDiscoveryDelay = absl::Seconds(20);

// A corrupt value can look like a burst or a first reading. The true count could take days to catch
// up with it, so it is dropped after this long.
constexpr absl::Duration kFalsePeakAfter = absl::Minutes(1);

// A first reading that implies a longer history is corrupt. It would be so large that later gains
// were lost to rounding.
constexpr absl::Duration kLongestPast = absl::Hours(24 * 365 * 30);

// Stands in for a tick of unknown length where only the order of magnitude matters.
constexpr double kNominalTickSeconds = 1e-9;

double MaxGrowth(const CountRule& rule, absl::Duration elapsed) {
  return rule.max_per_second * (absl::ToDoubleSeconds(elapsed) + kClockSlackSeconds);
}

double Amount(uint64_t raw, const CountRule& rule) { return static_cast<double>(raw) * rule.unit; }

}  // namespace

std::optional<uint64_t> StepTracker::Follow(Mark& mark, const Mark& next, const CountRule& rule) {
  const auto fall = [&](uint64_t from, uint64_t to) -> std::optional<uint64_t> {
    if (from >= to) return from - to;
    if (rule.modulus > 0) return rule.modulus - to + from;
    return std::nullopt;
  };
  const std::optional<uint64_t> step = fall(next.raw, mark.raw);
  const std::optional<uint64_t> dip = fall(mark.raw, next.raw);
  const bool restarted = rule.restarts && next.raw < mark.raw / 2;
  if (dip && !restarted && Amount(*dip, rule) <= rule.max_dip && (!step || *dip < *step)) {
    if (!mark.steady && next.time - mark.time > kFalsePeakAfter) mark = next;
    return 0;
  }
  const double most = MaxGrowth(rule, next.time - mark.time);
  if (!step || Amount(*step, rule) > most + rule.max_burst) return std::nullopt;
  mark = {next.raw, next.time, *step == 0 ? mark.steady : Amount(*step, rule) <= most};
  return step;
}

std::optional<uint64_t> StepTracker::Advance(uint64_t raw, Instant time, const CountRule& rule) {
  if (rule.modulus > 0 && raw >= rule.modulus) return std::nullopt;
  const Mark next{raw, time};
  if (!accepted_) {
    accepted_ = next;
    return 0;
  }
  if (const std::optional<uint64_t> step = Follow(*accepted_, next, rule)) {
    suspect_.reset();
    return step;
  }
  if (suspect_) {
    Mark mark = *suspect_;
    if (const std::optional<uint64_t> step = Follow(mark, next, rule)) {
      const bool restarted_from_zero =
          suspect_->raw < accepted_->raw &&
          Amount(suspect_->raw, rule) <= MaxGrowth(rule, suspect_->time - accepted_->time);
      const uint64_t before_suspect = restarted_from_zero ? suspect_->raw : 0;
      accepted_ = mark;
      suspect_.reset();
      return before_suspect + *step;
    }
  }
  suspect_ = next;
  return std::nullopt;
}

std::optional<double> TickConverter::Convert(uint64_t ticks, uint64_t clock_ticks, Instant time) {
  pending_ticks_ += static_cast<double>(ticks);
  if (last_time_ && clock_ticks == last_clock_ticks_) return std::nullopt;
  // If the clock wrapped, was reset or stood still, its last known speed is used.
  if (last_time_ && clock_ticks > last_clock_ticks_) {
    seconds_per_tick_ = absl::ToDoubleSeconds(time - *last_time_) /
                        static_cast<double>(clock_ticks - last_clock_ticks_);
  }
  last_clock_ticks_ = clock_ticks;
  last_time_ = time;
  if (!seconds_per_tick_) return std::nullopt;
  const double seconds = pending_ticks_ * *seconds_per_tick_;
  pending_ticks_ = 0;
  return seconds;
}

std::optional<double> RateWindow::Add(Instant time, double total, absl::Duration interval) {
  const absl::Duration span = interval * kIntervalTolerance;
  points_.push_back({time, total});
  while (points_.size() > 2 && time - points_[1].time >= span) points_.pop_front();
  const Point& oldest = points_.front();
  if (time - oldest.time < span) return std::nullopt;
  return (total - oldest.total) / absl::ToDoubleSeconds(time - oldest.time);
}

// Unknown idle time would look like time awake, so a span that ends in a suspect reading is
// skipped.
std::optional<double> Counter::MeasureNonIdle(const Count& count) {
  const std::optional<Instant> since = std::exchange(last_idle_time_, count.time);
  if (!since) steps_ = StepTracker();
  const std::optional<uint64_t> step = steps_.Advance(count.raw, count.time, count.rule);
  if (!step) {
    last_idle_time_.reset();
    window_ = RateWindow();
    return std::nullopt;
  }
  if (!since) return 0;
  // The two clocks are not read at the same instant, so the result can be slightly negative. That
  // surplus is carried over, or the jitter would add up to time awake.
  const double rest =
      absl::ToDoubleSeconds(count.time - *since) - Amount(*step, count.rule) - idle_surplus_;
  idle_surplus_ = std::clamp(-rest, 0.0, kClockSlackSeconds);
  return std::max(rest, 0.0);
}

std::optional<double> Counter::Measure(const Count& count, uint64_t extra_raw) {
  if (count.asleep || std::exchange(clock_epoch_, count.clock_epoch) != count.clock_epoch) {
    ticks_.Interrupt();
    last_idle_time_.reset();
  }
  if (count.asleep) return 0;
  if (count.rule.counts_idle) return MeasureNonIdle(count);
  CountRule rule = count.rule;
  if (count.clock_ticks) rule.unit *= kNominalTickSeconds;
  const std::optional<uint64_t> step = steps_.Advance(count.raw, count.time, rule);
  if (!step) return std::nullopt;
  if (!count.clock_ticks) return Amount(*step + extra_raw, rule);
  const std::optional<double> seconds =
      ticks_.Convert(*step + extra_raw, *count.clock_ticks, count.time);
  if (!seconds) return std::nullopt;
  return *seconds * count.rule.unit;
}

double Counter::AdvanceSummed(const Summed& summed, Instant time) {
  // An older sum may have been counted already, by a Counter that has since expired.
  if (!last_time_ && time - summed.since >= kRetention) total_ = summed.total;
  last_time_ = time;
  rate_ = summed.rate;
  const double gain = std::max(summed.total - total_, 0.0);
  total_ += gain;
  return gain;
}

double Counter::StartEpoch(const Count& count, const Timing& timing) {
  double gain = count.gain_between_epochs.value_or(0);
  if (gain > MaxGrowth(count.rule, count.time - timing.started) + count.rule.max_burst) gain = 0;
  Counter next;
  next.epoch_ = count.epoch;
  next.total_ = count.summed ? count.summed->total : total_ + gain;
  if (count.gain_between_epochs) next.window_ = window_;
  *this = std::move(next);
  return gain + Advance(count, timing);
}

double Counter::Advance(const Count& count, const Timing& timing, std::optional<Instant> zero_at) {
  if (count.epoch != epoch_ && !count.asleep) return StartEpoch(count, timing);
  if (count.summed) return AdvanceSummed(*count.summed, count.time);
  if (last_time_ && count.time <= *last_time_) return 0;
  const bool first = !last_time_;
  last_time_ = count.time;
  if (first && zero_at && count.time - *zero_at <= kDiscoveryDelay + 2 * timing.interval) {
    from_zero_ = true;
    window_.Add(std::min(*zero_at, count.time - timing.interval), 0, timing.interval);
  }

  std::optional<double> gain = Measure(count, first && from_zero_ ? count.raw : 0);
  if (!gain) {
    rate_.reset();
    // A first reading is a baseline even where it cannot be converted yet.
    if (first && !from_zero_) window_.Add(count.time, total_, timing.interval);
    return 0;
  }
  // A source can be older than it looks, since a descriptor can be passed on with its counts.
  const double most = MaxGrowth(count.rule, count.time - timing.started);
  if (*gain > most + (from_zero_ ? 0 : count.rule.max_burst)) {
    gain = 0;
    window_ = RateWindow();
  }
  from_zero_ = false;
  total_ += *gain;
  rate_ = window_.Add(count.time, total_, timing.interval);
  return *gain;
}

double CounterSum::Advance(const std::vector<Count>& counts, const Timing& timing) {
  rate_.reset();
  if (counts.empty()) return 0;
  double gain = 0;
  rate_ = 0;
  for (const Count& count : counts) {
    Source& source = sources_[count.id];
    source.seen = count.time;
    gain += source.counter.Advance(count, timing);
    const std::optional<double> rate = source.counter.rate();
    rate_ = rate_ && rate ? std::optional(*rate_ + *rate) : std::nullopt;
  }
  const Instant now = counts.front().time;
  std::erase_if(sources_, [&](const auto& entry) { return now - entry.second.seen > kRetention; });
  total_ += gain;
  return gain;
}

double CounterFromSource::Advance(const std::vector<Count>& counts, const Timing& timing) {
  if (!start_) {
    double sum = 0;
    for (const Count& count : counts) {
      const double past = Amount(count.raw, count.rule);
      if (past <= MaxGrowth(count.rule, kLongestPast)) sum += past;
    }
    start_ = sum;
  }
  gains_.Advance(counts, timing);
  return *start_ + gains_.total();
}

CountRule KernelTimeRule(double unit_seconds, double max_per_second) {
  // No real delay comes near a day, and a corrupt value is seldom less.
  constexpr double kDaySeconds = 24 * 3600;
  return {.unit = unit_seconds,
          .max_per_second = max_per_second,
          .max_burst = kDaySeconds,
          .max_dip = kDaySeconds};
}

CountRule DeviceTimeRule(double unit_seconds, double max_per_second) {
  CountRule rule = KernelTimeRule(unit_seconds, max_per_second);
  rule.restarts = true;
  return rule;
}

CountRule EnergyRule(double unit_joules, uint64_t modulus) {
  return {.unit = unit_joules, .modulus = modulus, .max_per_second = 2000, .max_burst = 2000};
}

}  // namespace accelstat
