#include "platform/process/thread_load.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "platform/os/files.h"
#include "platform/process/process_stat.h"

namespace accelstat {
namespace {

constexpr absl::Duration kShortestSpan = absl::Milliseconds(450);

}  // namespace

std::optional<double> ThreadLoad::Busiest(Os& os, const std::string& folder) {
  const Instant now = os.Now();
  ran_since_read_ = time_ && now - *time_ < kShortestSpan;
  if (ran_since_read_) return busiest_;
  const std::optional<Instant> then = std::exchange(time_, now);
  const std::map<int, uint64_t> before = std::exchange(ticks_, {});
  busiest_.reset();
  for (const std::string& id : OrEmpty(ListNumbered(os, folder + "/task", ""))) {
    const absl::StatusOr<ProcessStat> stat =
        ReadAndParse(os, absl::StrCat(folder, "/task/", id, "/stat"), ParseProcessStat);
    if (!stat.ok()) continue;
    const uint64_t ticks = ticks_[stat->pid] = stat->user_ticks + stat->system_ticks;
    const auto earlier = before.find(stat->pid);
    if (!then || earlier == before.end() || ticks < earlier->second) continue;
    const double seconds = static_cast<double>(ticks - earlier->second) / os.TicksPerSecond();
    busiest_ = std::clamp(seconds / absl::ToDoubleSeconds(now - *then), busiest_.value_or(0), 1.0);
  }
  return busiest_;
}

std::optional<double> ThreadLoad::BusiestWhileIdle(Os& os, const std::string& folder) {
  if (ran_since_read_) return Busiest(os, folder);
  if (const Instant now = os.Now(); time_ && now - *time_ >= kShortestSpan) {
    time_ = now;
    busiest_ = 0;
  }
  return busiest_;
}

}  // namespace accelstat
