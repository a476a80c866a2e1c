#include "exporter/feed/machines.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "exporter/views/natural_order.h"

namespace accelstat {

Machines::Machines(std::vector<NamedFeed> feeds, absl::Duration interval) {
  std::sort(feeds.begin(), feeds.end(),
            [](const NamedFeed& a, const NamedFeed& b) { return NaturalLess(a.name, b.name); });
  for (NamedFeed& named : feeds) {
    states_.push_back({.name = std::move(named.name)});
    receivers_.emplace_back(std::move(named.feed), interval, nullptr);
  }
}

// An idle thread ends at once, but a request to a slow machine is not worth waiting for.
Machines::~Machines() {
  for (Receiver& receiver : receivers_) receiver.Stop(absl::ZeroDuration());
  const Feed::Clock::time_point deadline = Feed::Clock::now() + std::chrono::milliseconds(100);
  for (Receiver& receiver : receivers_)
    receiver.Stop(absl::FromChrono(deadline - Feed::Clock::now()));
}

std::vector<Receiver::News> Machines::Collect() {
  std::vector<Receiver::News> all;
  for (size_t i = 0; i < states_.size(); ++i) {
    const Receiver::News& news = all.emplace_back(receivers_[i].Collect());
    MachineState& state = states_[i];
    if (!news.snapshots.empty()) state.snapshot = news.snapshots.back();
    if (!news.error.empty()) {
      state.link = Link::kDown;
      state.problem = news.error;
    } else if (news.overdue) {
      state.link = Link::kSlow;
      state.problem = absl::StrFormat("the server has sent no new sample for %.0f s",
                                      absl::ToDoubleSeconds(news.silent_for));
    } else {
      state.link = state.snapshot ? Link::kUp : Link::kWaiting;
      state.problem = state.snapshot ? "" : "the server has sent no sample yet";
    }
  }
  return all;
}

}  // namespace accelstat
