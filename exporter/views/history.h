// The last minutes of the figures that live views draw. It is far smaller than their snapshots.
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
  // Its last value is of the last snapshot, and NaN is unknown. It may be shorter than others.
  using Values = std::deque<float>;

  explicit History(size_t max_points) : max_points_(max_points) {}

  // If the clock has been set back, the points from its future go.
  void Add(const Snapshot& snapshot);

  // Drops the points before `time`, but for the last of them, from which a line is drawn.
  void ForgetUpTo(absl::Time time);

  // Null if there is none.
  const Values* Find(const Key& key) const;

  // The points that are later than `after`, in Unix seconds. See docs/formats.md.
  std::string ToJson(double after, absl::Duration interval, absl::Duration longest_gap) const;

 private:
  struct Series {
    Values values;
    uint64_t last_known = 0;  // The number of that point.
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
