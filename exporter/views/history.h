// The recent values that live views plot. Storing these takes far less memory than snapshots.
#pragma once

#include <compare>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "exporter/views/loads.h"
#include "metrics/snapshot.h"

namespace accelstat {

// Not thread-safe.
class History {
 public:
  struct Key {
    std::string application;  // An ApplicationKey(), or empty for the whole machine.
    std::string device;       // Empty for the host.
    // load, awake, memory, power, clock, temperature, interrupts, cpu, dram or dram_traffic.
    std::string metric;
    std::string part;

    std::strong_ordering operator<=>(const Key&) const = default;
  };
  // The last value is from the latest snapshot. NaN means unknown. Series can differ in length.
  using Values = std::deque<float>;

  // A snapshot's rates may cover only the last interval. So a point that is `mean_after` or more
  // after the previous one shows the mean since then, from the counters.
  explicit History(size_t max_points, absl::Duration mean_after = absl::InfiniteDuration())
      : max_points_(max_points), mean_after_(mean_after) {}

  // Appends a point. If the clock was set back, first drops the points that are not older.
  void Add(const Snapshot& snapshot);

  // Drops the points up to `time`, except the last one, where the plotted line starts.
  void ForgetUpTo(absl::Time time);

  // Returns null if there is no such series.
  const Values* Find(const Key& key) const;

  // Returns the points later than `after`, which is in Unix seconds. See docs/formats.md.
  std::string ToJson(double after, absl::Duration interval, absl::Duration longest_gap) const;

 private:
  struct Series {
    Values values;
    uint64_t last_known = 0;  // The value of `points_` when the series last had a value.
  };

  void Put(Key key, std::optional<double> value);
  std::optional<double> Mean(const Key& key, std::optional<double> rate,
                             std::optional<double> total);
  void PutLoad(const Key& key, const Load& load, bool counts_are_late);
  void AddDevice(const Device& device, bool counts_are_late);
  void AddApplication(const Process& process, const Snapshot& snapshot,
                      const std::set<std::string>& late_devices);

  size_t max_points_;
  absl::Duration mean_after_;
  absl::Duration since_previous_;  // The time between the last two points.
  std::map<Key, double> totals_;
  std::map<Key, double> previous_totals_;
  absl::Time started_;
  uint64_t points_ = 0;
  std::deque<absl::Time> times_;
  std::map<Key, Series> series_;
};

}  // namespace accelstat
