#include "platform/probes/apple/energy_counters.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "platform/probes/apple/channels.h"

namespace accelstat::apple {
namespace {

// On macOS 27, batches that do come are up to 2.1 s apart, and some have a tail of 9 to 29 ms.
constexpr absl::Duration kFirstBatchWithin = absl::Milliseconds(2500);
constexpr absl::Duration kShortestSpan = absl::Milliseconds(50);
constexpr absl::Duration kStalledAfter = absl::Seconds(10);
constexpr absl::Duration kSlowestAnswer = absl::Minutes(1);

std::optional<double> JoulesOf(std::string_view unit) {
  if (unit == "mJ") return 1e-3;
  if (unit == "uJ") return 1e-6;
  if (unit == "nJ") return 1e-9;
  return std::nullopt;
}

std::optional<RailCount> SumNamed(const ValueTree& sample,
                                  std::initializer_list<std::string_view> patterns) {
  std::optional<RailCount> sum;
  for (const ValueTree& channel : sample["channels"].items()) {
    const auto fits = [&](std::string_view name) { return IsNamed(channel["name"].text(), name); };
    if (std::none_of(patterns.begin(), patterns.end(), fits)) continue;
    const std::optional<uint64_t> value = channel["value"].count();
    if (!value) continue;
    if (!sum) sum.emplace();
    const std::string_view unit = channel["unit"].text();
    if (!JoulesOf(unit)) sum->unknown_unit = unit.empty() ? "none" : unit;
    sum->joules += static_cast<double>(*value) * JoulesOf(unit).value_or(0);
    if (const std::optional<double> updated = channel["updated_ns"].number()) {
      sum->updated = std::max(sum->updated, std::optional(absl::Nanoseconds(*updated)));
    }
  }
  return sum;
}

}  // namespace

ByRail<std::optional<RailCount>> SumRails(const ValueTree& sample, bool in_pmp) {
  ByRail<std::optional<RailCount>> rails;
  rails[kAneRail] = SumNamed(sample, {"ANE#", "ANE#_#"});
  rails[kDramRail] = SumNamed(sample, {"DRAM#", "DRAM#_#"});
  rails[kCpuRail] = in_pmp ? SumNamed(sample, {"ECPU", "PCPU"}) : SumNamed(sample, {"CPU Energy"});
  rails[kGpuRail] = SumNamed(sample, {"GPU Energy"});
  if (rails[kGpuRail]) {
    rails[kGpuRail]->always_live = true;
  } else {
    rails[kGpuRail] = SumNamed(sample, {"GPU#", "GPU#_#"});  // The same energy again.
  }
  return rails;
}

RailReading EnergyCounters::Follow(std::optional<Mark>& mark, const RailCount& count,
                                   const RailCount& clock, absl::Duration uptime, Instant now) {
  absl::Duration time = uptime;
  if (!count.always_live && clock.updated && *clock.updated <= uptime) time = *clock.updated;
  RailReading reading{.listed = true};
  if (!mark) {
    mark = {count.joules, clock.joules, time, uptime, /*live=*/count.always_live};
  } else if (count.always_live || clock.joules != mark->clock_joules) {
    if (time <= mark->time) time = uptime;  // It moves, but its stamp does not.
    if (time - mark->time >= kShortestSpan) {
      // What comes after a stall is a lump of unknown age, and no sign that more will follow.
      mark->live = !mark->stalled && count.joules >= mark->joules;
      if (mark->live) {
        reading.span = {count.joules - mark->joules, time - mark->time, now - (uptime - time)};
      }
      *mark = {count.joules, clock.joules, time, uptime, mark->live};
    }
  }
  const absl::Duration age = std::max(uptime - mark->time, absl::ZeroDuration());
  if (age > kStalledAfter || (!mark->live && uptime - mark->watched_from >= kFirstBatchWithin)) {
    mark->stalled = true;
  }
  if (!count.always_live) reading.age = age;
  if (mark->live && !mark->stalled) return reading;

  reading.span.reset();
  reading.undecided = !mark->stalled;
  if (reading.undecided) {
    reading.status = absl::NotFoundError("its counter has not moved yet");
  } else {
    reading.status = absl::NotFoundError(
        absl::StrFormat("macOS has stalled its counter: it has not moved for %.0f s or more",
                        absl::ToDoubleSeconds(age)));
  }
  return reading;
}

ByRail<RailReading> EnergyCounters::Advance(const ValueTree& sample, Instant now) {
  const ByRail<std::optional<RailCount>> counts = SumRails(sample, in_pmp_);
  const absl::Duration uptime = absl::Nanoseconds(sample["now_ns"].number().value_or(0));
  // An uptime that falls, or outruns our own clock, cannot be compared with the marks.
  const absl::Duration passed = uptime - std::exchange(last_uptime_, uptime);
  const absl::Duration most = now - std::exchange(last_asked_, now) + kSlowestAnswer;
  if (passed < absl::ZeroDuration() || passed > most) marks_ = {};
  const std::optional<RailCount>& cpu = counts[kCpuRail];
  ByRail<RailReading> readings;
  for (size_t rail = 0; rail < kRailCount; ++rail) {
    const std::optional<RailCount>& count = counts[rail];
    if (!count) {
      readings[rail].status = absl::NotFoundError("IOReport lists no such energy on this chip");
    } else if (!count->unknown_unit.empty()) {
      readings[rail].status = absl::DataLossError(
          absl::StrCat("IOReport gives it in an unknown unit: ", count->unknown_unit));
    } else {
      const RailCount& clock = cpu && cpu->unknown_unit.empty() ? *cpu : *count;
      readings[rail] = Follow(marks_[rail], *count, clock, uptime, now);
    }
  }
  return readings;
}

}  // namespace accelstat::apple
