// Stores a profile's nodes during parsing, and sums them by device and by type.
#pragma once

#include <cstddef>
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

// Limits how many rows and how much text a parser keeps in memory.
class SizeLimit {
 public:
  // Accounts for one more row with `bytes` of text. Returns false once a limit has been exceeded.
  bool TryAdd(size_t bytes);
  absl::Status status() const;

 private:
  bool exceeded() const { return rows_ > kMaxNodes || bytes_ > kMaxNameBytes; }

  size_t rows_ = 0;
  size_t bytes_ = 0;
};

// Numbers the nodes of a format that lists each node many times, in order of first appearance.
class NodeTable {
 public:
  // Returns the node's number, or nullopt if the table is full. `index` distinguishes equal nodes.
  std::optional<size_t> FindOrAdd(std::string_view name, std::string_view type,
                                  std::string_view device, std::string_view index);

  std::vector<Entry>& entries() { return entries_; }
  absl::Status status() const { return limit_.status(); }

 private:
  SizeLimit limit_;
  std::string key_;  // A member only to reuse its buffer.
  std::unordered_map<std::string, size_t> numbers_;
  std::vector<Entry> entries_;
};

// Counts the entries' nodes that are operators. `all` is always set.
NodeCount CountNodes(const std::vector<Entry>& entries);

// Lists the part of `run_seconds` that no node accounts for, so that a node's share is that of a
// run.
void AddRestOfRun(Profile& profile);

// Computes `devices` and `types` from `nodes`, and sorts all three.
void SumNodes(Profile& profile);

}  // namespace accelstat::profiles
