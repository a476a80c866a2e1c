// The recent values that live views plot. Storing these takes far less memory than snapshots.
#pragma once

#include <compare>
#include <deque>
#include <map>
#include <optional>
#include <string>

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

  explicit History(size_t max_points) : max_points_(max_points) {}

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
  void AddDevice(const Device& device);
  void AddApplication(const Process& process, const Snapshot& snapshot);

  size_t max_points_;
  uint64_t points_ = 0;
  std::deque<absl::Time> times_;
  std::map<Key, Series> series_;
};

}  // namespace accelstat
