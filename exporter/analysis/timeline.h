// The series that a report charts.
#pragma once

#include <cstddef>
#include <deque>
#include <vector>

#include "exporter/report/report.h"
#include "metrics/snapshot.h"

namespace accelstat {

// Keeps at most kMaxPoints points, by merging neighbours as the run gets longer.
class Timeline {
 public:
  static constexpr size_t kMaxPoints = 1000;

  explicit Timeline(bool has_command) : has_command_(has_command) {}

  // The load of a device whose source is late is drawn at the time that it describes.
  void Add(const Snapshot& snapshot, double seconds);

  std::vector<TimelinePoint> points() const;

 private:
  void MoveBack(const std::string& device, double delay_seconds);
  void Commit(TimelinePoint point);

  bool has_command_;
  std::deque<TimelinePoint> pending_;  // The latest points, which may still get late values.
  std::vector<TimelinePoint> points_;
  size_t samples_per_point_ = 1;
  size_t samples_in_last_ = 1;
};

}  // namespace accelstat
