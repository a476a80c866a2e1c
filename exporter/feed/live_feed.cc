#include <algorithm>
#include <utility>

#include "exporter/feed/feed.h"

namespace accelstat {
namespace {

bool LacksRatios(const Snapshot& snapshot) {
  return std::any_of(snapshot.devices.begin(), snapshot.devices.end(), [](const Device& device) {
    return !device.engines.empty() && !device.utilization_ratio;
  });
}

class LiveFeed final : public Feed {
 public:
  LiveFeed(std::unique_ptr<Sampler> sampler, uint64_t count, bool paced)
      : sampler_(std::move(sampler)), count_(count), paced_(paced) {}

  Clock::time_point Due() const override { return due_; }

  absl::StatusOr<SnapshotPointer> Take() override {
    if (sampler_->samples_left() == 0U) return absl::OutOfRangeError("the capture has ended");
    const bool captured = sampler_->samples_left().has_value();
    const bool first = !first_time_;
    const SnapshotPointer snapshot =
        first || captured ? sampler_->Sample() : sampler_->SampleOnceStarted();
    const Clock::time_point now = Clock::now();
    if (first) first_time_ = due_ = now;
    // Some sources are read only once a second, however short the interval.
    const bool early = due_ < *first_time_ + std::chrono::seconds(1) && !delivered_;
    const bool wanted = captured ? count_ == 0 || sampler_->samples_left() < count_
                                 : !early || !LacksRatios(*snapshot);
    if (paced_ || !captured) {
      due_ = std::max(due_ + absl::ToChronoNanoseconds(sampler_->interval()), now);
    }
    // A ratio needs two samples.
    if (!wanted || (first && sampler_->samples_left() != 0U)) return nullptr;
    delivered_ = true;
    return snapshot;
  }

 private:
  const std::unique_ptr<Sampler> sampler_;
  const uint64_t count_;
  const bool paced_;
  Clock::time_point due_;
  std::optional<Clock::time_point> first_time_;
  bool delivered_ = false;
};

}  // namespace

std::unique_ptr<Feed> MakeLiveFeed(std::unique_ptr<Sampler> sampler, uint64_t count, bool paced) {
  return std::make_unique<LiveFeed>(std::move(sampler), count, paced);
}

}  // namespace accelstat
