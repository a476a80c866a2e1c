#include "platform/probes/apple/energy_counters.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "platform/probes/apple/channels.h"

namespace accelstat::apple {
namespace {

constexpr absl::Duration kFirstBatchWithin = absl::Milliseconds(2500);
constexpr absl::Duration kLateAfter = absl::Milliseconds(400);
// Some batches have a second part 9 to 29 ms later.
constexpr absl::Duration kShortestSpan = absl::Milliseconds(50);
constexpr absl::Duration kStalledAfter = absl::Seconds(10);
constexpr absl::Duration kMaxQueryDuration = absl::Minutes(1);

std::optional<double> JoulesPerUnit(std::string_view unit) {
  if (unit == "mJ") return 1e-3;
  if (unit == "uJ") return 1e-6;
  if (unit == "nJ") return 1e-9;
  return std::nullopt;
}

std::optional<RailCount> SumMatching(const ValueTree& sample,
                                     std::initializer_list<std::string_view> patterns) {
  std::optional<RailCount> sum;
  for (const ValueTree& channel : sample["channels"].items()) {
    const auto matches = [&](std::string_view name) {
      return MatchesName(channel["name"].text(), name);
    };
    if (std::none_of(patterns.begin(), patterns.end(), matches)) continue;
    const std::optional<uint64_t> value = channel["value"].count();
    if (!value) continue;
    if (!sum) sum.emplace();
    const std::string_view unit = channel["unit"].text();
    if (!JoulesPerUnit(unit)) sum->unknown_unit = unit.empty() ? "none" : unit;
    sum->joules += static_cast<double>(*value) * JoulesPerUnit(unit).value_or(0);
    if (const std::optional<double> updated = channel["updated_ns"].number()) {
      sum->updated = std::max(sum->updated, std::optional(absl::Nanoseconds(*updated)));
    }
  }
  return sum;
}

ByRail<std::optional<RailCount>> SumRails(const ValueTree& sample, bool in_pmp) {
  ByRail<std::optional<RailCount>> rails;
  rails[kAneRail] = SumMatching(sample, {"ANE#", "ANE#_#"});
  rails[kDramRail] = SumMatching(sample, {"DRAM#", "DRAM#_#"});
  rails[kCpuRail] =
      in_pmp ? SumMatching(sample, {"ECPU", "PCPU"}) : SumMatching(sample, {"CPU Energy"});
  rails[kGpuRail] = SumMatching(sample, {"GPU Energy"});
  if (rails[kGpuRail]) {
    rails[kGpuRail]->always_live = true;
  } else {
    rails[kGpuRail] = SumMatching(sample, {"GPU#", "GPU#_#"});  // The same energy again.
  }
  return rails;
}

}  // namespace

RailReading EnergyCounters::AdvanceRail(std::optional<Baseline>& baseline, const RailCount& count,
                                        const RailCount& clock, absl::Duration uptime,
                                        Instant now) {
  absl::Duration time = uptime;
  if (!count.always_live && clock.updated && *clock.updated <= uptime) time = *clock.updated;
  RailReading reading{.listed = true};
  if (!baseline) {
    baseline = {count.joules, clock.joules, time, uptime, /*live=*/count.always_live};
  } else if (count.always_live || clock.joules != baseline->clock_joules) {
    if (time <= baseline->time) time = uptime;  // The value advanced but its timestamp did not.
    if (time - baseline->time >= kShortestSpan) {
      // The first update after a stall is a burst of unknown age, and more may not follow.
      baseline->live = !baseline->stalled && count.joules >= baseline->joules;
      if (baseline->live) {
        reading.span = {count.joules - baseline->joules, time - baseline->time,
                        now - (uptime - time)};
      }
      *baseline = {count.joules, clock.joules, time, uptime, baseline->live};
    }
  }
  const absl::Duration age = std::max(uptime - baseline->time, absl::ZeroDuration());
  if (age > kStalledAfter ||
      (!baseline->live && uptime - baseline->first_seen >= kFirstBatchWithin)) {
    baseline->stalled = true;
  }
  if (!count.always_live) reading.age = age;
  if (baseline->live && !baseline->stalled) return reading;

  reading.span.reset();
  reading.undecided = !baseline->stalled;
  reading.status = absl::NotFoundError(
      reading.undecided
          ? "the energy counter has not advanced yet"
          : absl::StrFormat("macOS has stalled the energy counter for at least %.0f s",
                            absl::ToDoubleSeconds(age)));
  return reading;
}

ByRail<RailReading> EnergyCounters::Advance(const ValueTree& sample, Instant now) {
  const ByRail<std::optional<RailCount>> counts = SumRails(sample, in_pmp_);
  const absl::Duration uptime = absl::Nanoseconds(sample["now_ns"].number().value_or(0));
  // Discard the baselines if the uptime decreased or ran ahead of our own clock.
  const absl::Duration passed = uptime - std::exchange(last_uptime_, uptime);
  const absl::Duration limit = now - std::exchange(last_queried_, now) + kMaxQueryDuration;
  if (passed < absl::ZeroDuration() || passed > limit) baselines_ = {};
  const std::optional<RailCount>& cpu = counts[kCpuRail];
  ByRail<RailReading> readings;
  for (size_t rail = 0; rail < kRailCount; ++rail) {
    const std::optional<RailCount>& count = counts[rail];
    if (!count) {
      readings[rail].status = absl::NotFoundError("IOReport has no counter for this rail");
    } else if (!count->unknown_unit.empty()) {
      readings[rail].status = absl::DataLossError(
          absl::StrCat("IOReport reports this energy in an unknown unit: ", count->unknown_unit));
    } else {
      const RailCount& clock = cpu && cpu->unknown_unit.empty() ? *cpu : *count;
      readings[rail] = AdvanceRail(baselines_[rail], *count, clock, uptime, now);
      const bool live = readings[rail].status.ok();
      batched_[rail] = live && (batched_[rail] || readings[rail].age > kLateAfter);
      readings[rail].batched = batched_[rail];
    }
  }
  return readings;
}

}  // namespace accelstat::apple
