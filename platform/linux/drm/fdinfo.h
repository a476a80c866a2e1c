// Parses DRM's /proc/PID/fdinfo/FD. Linux's drm-usage-stats.rst defines the format.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace accelstat {

// A class of engines. Its busy time is summed over its `capacity` units.
struct FdinfoEngine {
  std::string name;
  bool counted = false;  // The engine has a key for its busy time, not only for its frequency.
  bool garbled = false;  // One of the values is invalid.
  uint64_t capacity = 1;
  std::optional<uint64_t> busy_nanoseconds;
  std::optional<uint64_t> busy_cycles;
  std::optional<uint64_t> total_cycles;  // The clock of `busy_cycles`, at the time of the read.
  std::optional<uint64_t> hertz;
  std::optional<uint64_t> max_hertz;
};

// Sizes are in bytes.
struct FdinfoRegion {
  std::string name;
  bool garbled = false;
  std::optional<uint64_t> total;
  std::optional<uint64_t> shared;
  std::optional<uint64_t> active;
  std::optional<uint64_t> resident;
  std::optional<uint64_t> purgeable;
  std::optional<uint64_t> legacy;  // amdgpu's old name for resident.

  // Returns the best figure for the memory in use. `total` also counts buffers without pages.
  std::optional<uint64_t> Used() const;
};

// One open DRM file, as its driver describes it.
struct Fdinfo {
  std::string driver;
  std::optional<uint64_t> client_id;  // Shared by descriptors that were duplicated or inherited.
  std::string pci_address;
  std::vector<FdinfoEngine> engines;
  std::vector<FdinfoRegion> regions;
  bool damaged = false;  // The text is truncated, or a value is invalid.
};

// Returns NotFound if `text` describes no DRM client, and DataLoss if the client's identity is
// garbled. Unknown keys are skipped, because drivers add them freely.
absl::StatusOr<Fdinfo> ParseFdinfo(std::string_view text);

}  // namespace accelstat
