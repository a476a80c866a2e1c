// Follows counts that come and go, and may fall.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>

namespace accelstat::apple {

// The kernel numbers coalitions and registry entries upwards. So an id above all known ones is
// new and counts from 0, while a lower one was only missed and brings its past with it.
class Growth {
 public:
  using Counts = std::map<uint64_t, uint64_t>;  // By id.

  // What each has gained since the last call. A fall, as when a context closes, gains nothing.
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
