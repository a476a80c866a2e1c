#include "metrics/late_counts.h"

#include <algorithm>

namespace accelstat {
namespace {

// A device whose awake ratio is this high may not have slept at all.
constexpr double kAlwaysAwake = 0.9;

// Counted work of this share explains why a device stays awake. Such work also forces the switches
// that keep the other clients' counts up to date.
constexpr double kExplainsAwake = 0.5;

// The ratio is the mean over the steps of this span, so that it does not vary with their sampling.
constexpr absl::Duration kStepWindow = absl::Seconds(10);

}  // namespace

void LateCounts::History::Add(const EngineWork& work, bool stayed_awake) {
  if (last_time >= work.time) return;
  const std::optional<Instant> before = std::exchange(last_time, work.time);
  const bool moved = work.gained_seconds > 0;
  const bool stood_still = !std::exchange(moved_last, moved);
  ratio = work.ratio;
  if (!before) {
    up_to_date = work.time;
    return;
  }
  // A step is late if one unit of the engine class could not have done it since the last reading.
  const absl::Duration elapsed = work.time - *before;
  const bool late = stood_still && absl::Seconds(work.gained_seconds * work.units) >
                                       1.2 * elapsed + absl::Milliseconds(20);
  if (late) last_late_step = work.time;
  if (!stayed_awake || work.time - last_late_step > kStepWindow) {
    if (late) ratio = work.gained_seconds / absl::ToDoubleSeconds(work.time - up_to_date);
    steps.clear();
    last_late_step = -absl::InfiniteDuration();
    if (moved || !stayed_awake) up_to_date = work.time;
    return;
  }
  if (moved) {
    up_to_date = work.time;
    steps.push_back({work.time, total += work.gained_seconds});
  }
  while (steps.size() > 2 && work.time - steps.front().time > kStepWindow) steps.pop_front();
  ratio.reset();
  if (steps.size() < 2) return;
  const absl::Duration span = steps.back().time - steps.front().time;
  const bool overdue = work.time - steps.back().time > 1.5 * span / (steps.size() - 1) + elapsed;
  if (!overdue) ratio = (total - steps.front().total) / absl::ToDoubleSeconds(span);
}

void LateCounts::Correct(const std::vector<ClientWork*>& clients,
                         std::optional<double> awake_ratio) {
  auto earlier = std::exchange(histories_, {});
  std::map<EngineId, double> counted;
  double busiest = 0;
  for (ClientWork* client : clients) {
    if (!client->engines) continue;
    for (EngineWork& work : *client->engines) {
      if (!work.known || !work.id.RunsModels()) continue;
      const std::pair key(client->id, work.id);
      histories_.insert(earlier.extract(key));
      History& history = histories_[key];
      history.Add(work, awake_ratio.value_or(1) >= kAlwaysAwake);
      work.ratio = history.ratio;
      // Work since the last step is not counted yet, even where the ratio is known.
      client->stalled = client->stalled || !history.steps.empty();
      busiest = std::max(busiest, counted[work.id] += work.ratio.value_or(0));
    }
  }
  if (!(awake_ratio >= kAlwaysAwake) || busiest >= kExplainsAwake) return;
  for (ClientWork* client : clients) {
    if (!client->engines) continue;
    const auto works = [](const EngineWork& work) {
      return work.id.RunsModels() && work.ratio > 0;
    };
    if (std::any_of(client->engines->begin(), client->engines->end(), works)) continue;
    client->stalled = client->load_unknown = true;
    for (EngineWork& work : *client->engines) {
      if (work.id.RunsModels()) work.ratio.reset();
    }
  }
}

}  // namespace accelstat
