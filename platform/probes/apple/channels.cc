#include "platform/probes/apple/channels.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "metrics/source.h"
#include "platform/probes/apple/macos/queries.h"

namespace accelstat::apple {
namespace {

bool IsOff(std::string_view state) {
  return state == "OFF" || state == "IDLE" || state == "DOWN" || state == "INACT";
}

// Returns the rest of `name` if it starts with `pattern`.
std::optional<std::string_view> StripPattern(std::string_view name, std::string_view pattern) {
  for (const char wanted : pattern) {
    if (wanted == '#') {
      while (!name.empty() && absl::ascii_isdigit(name.front())) name.remove_prefix(1);
    } else if (name.starts_with(wanted)) {
      name.remove_prefix(1);
    } else {
      return std::nullopt;
    }
  }
  return name;
}

}  // namespace

absl::StatusOr<ValueTree> SampleChannels(Os& os, const std::string& subject) {
  return os.Query({mac_topic::kIoReport, subject});
}

absl::StatusOr<ValueTree> SamplePmp(Os& os, const std::string& subgroup) {
  absl::Status failure;
  for (const char* group : {"PMP/", "PMP0/"}) {
    absl::StatusOr<ValueTree> sample = SampleChannels(os, group + subgroup);
    if (sample.ok()) return sample;
    KeepWorst(failure, sample.status());
  }
  return failure;
}

bool MatchesName(std::string_view name, std::string_view pattern) {
  for (const std::string_view prefix : {"", "DIE_#_", "DIE# ", "PRIM "}) {
    const std::optional<std::string_view> rest = StripPattern(name, prefix);
    if (rest && StripPattern(*rest, pattern) == "") return true;
  }
  return false;
}

bool HasState(const ValueTree& channel, std::string_view name) {
  const std::span<const ValueTree> states = channel["states"].items();
  return std::any_of(states.begin(), states.end(),
                     [&](const ValueTree& state) { return state["name"].text() == name; });
}

Count TimeInStates(const ValueTree& channel, Instant now,
                   absl::FunctionRef<bool(size_t, std::string_view)> counts) {
  Count count{.time = now, .rule = DeviceTimeRule(1), .clock_ticks = 0};
  size_t index = 0;
  for (const ValueTree& state : channel["states"].items()) {
    const uint64_t residency = state["residency"].count().value_or(0);
    *count.clock_ticks += residency;
    if (counts(index++, state["name"].text())) count.raw += residency;
  }
  return count;
}

Count PoweredTime(const ValueTree& channel, Instant now) {
  return TimeInStates(channel, now, [](size_t, std::string_view name) { return !IsOff(name); });
}

std::optional<double> ShareBetween(const Count& before, const Count& after) {
  const uint64_t start = before.clock_ticks.value_or(0);
  const uint64_t end = after.clock_ticks.value_or(0);
  if (end <= start || after.raw < before.raw) return std::nullopt;
  return std::min(static_cast<double>(after.raw - before.raw) / static_cast<double>(end - start),
                  1.0);
}

std::optional<double> ClockMeter::Advance(const ValueTree& channel, std::span<const double> table) {
  const std::span<const ValueTree> states = channel["states"].items();
  const std::vector<uint64_t> before = std::exchange(last_, {});
  for (const ValueTree& state : states) last_.push_back(state["residency"].count().value_or(0));
  if (before.size() != last_.size() || before == last_) return std::nullopt;

  double cycles = 0;
  double powered = 0;
  size_t step = 0;
  for (size_t i = 0; i < states.size(); ++i) {
    if (last_[i] < before[i]) return std::nullopt;
    if (IsOff(states[i]["name"].text())) continue;
    const auto time = static_cast<double>(last_[i] - before[i]);
    if (time > 0 && step >= table.size()) return std::nullopt;
    if (time > 0) cycles += time * table[step];
    powered += time;
    ++step;
  }
  return powered > 0 ? cycles / powered : 0;
}

}  // namespace accelstat::apple
