// Computes the increase of counters that appear, disappear and sometimes decrease.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>

namespace accelstat::apple {

// The kernel assigns increasing ids to coalitions and registry entries. An id above all known ids
// is new and counts from 0. An unknown lower id was missed earlier, so its past is ignored.
class DeltaTracker {
 public:
  using Counts = std::map<uint64_t, uint64_t>;  // By id.

  // Returns each counter's increase since the last call. A decrease (a context closed) counts as 0.
  Counts Advance(Counts counts) {
    Counts gains;
    for (const auto& [id, count] : counts) {
      const auto last = last_.find(id);
      if (last != last_.end()) {
        gains[id] = count - std::min(count, last->second);
      } else {
        gains[id] = highest_id_ && id > *highest_id_ ? count : 0;
      }
    }
    highest_id_ = std::max(highest_id_.value_or(0), counts.empty() ? 0 : counts.rbegin()->first);
    last_ = std::move(counts);
    return gains;
  }

 private:
  Counts last_;
  std::optional<uint64_t> highest_id_;
};

}  // namespace accelstat::apple
