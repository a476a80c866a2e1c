// The nodes of a profile while it is read, and the sums that are made of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "absl/status/status.h"
#include "profiles/profile.h"

namespace accelstat::profiles {

inline constexpr size_t kMaxNodes = 500'000;
inline constexpr size_t kMaxNameBytes = size_t{64} << 20;

// Bounds what a format keeps.
class Budget {
 public:
  // Counts one more row with so much text. False, for good, once there is too much.
  bool Take(size_t bytes);
  absl::Status status() const;

 private:
  bool spent() const { return rows_ > kMaxNodes || bytes_ > kMaxNameBytes; }

  size_t rows_ = 0;
  size_t bytes_ = 0;
};

// Numbers the nodes of a format that lists each many times, in the order of their first mention.
class NodeTable {
 public:
  // `index` tells apart nodes that are otherwise alike. Nothing if there are too many.
  std::optional<size_t> Find(std::string_view name, std::string_view type, std::string_view device,
                             std::string_view index);

  std::vector<Entry>& entries() { return entries_; }
  absl::Status status() const { return budget_.status(); }

 private:
  Budget budget_;
  std::string key_;  // Kept for its memory.
  std::unordered_map<std::string, size_t> numbers_;
  std::vector<Entry> entries_;
};

// Makes `devices` and `types` from `nodes`, and orders all three.
void SumNodes(Profile& profile);

}  // namespace accelstat::profiles
