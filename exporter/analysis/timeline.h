// A run's time series, downsampled to a bounded number of points.
#pragma once

#include <cstddef>
#include <vector>

#include "exporter/report/report.h"
#include "metrics/snapshot.h"

namespace accelstat {

class Timeline {
 public:
  static constexpr size_t kMaxPoints = 1000;

  explicit Timeline(bool has_command) : has_command_(has_command) {}

  void Add(const Snapshot& snapshot, double seconds);

  const std::vector<TimelinePoint>& points() const { return points_; }

 private:
  bool has_command_;
  std::vector<TimelinePoint> points_;
  size_t samples_per_point_ = 1;
  size_t samples_in_last_ = 1;
};

}  // namespace accelstat
