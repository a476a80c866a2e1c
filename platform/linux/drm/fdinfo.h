// The parser of DRM's /proc/PID/fdinfo/FD. Linux's drm-usage-stats.rst defines the format.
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
  bool counted = false;  // There is a key for its busy time, and not only for its clock.
  bool garbled = false;  // One of its values cannot be trusted.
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

  // The best figure for what is really in use. `total` counts buffers without pages too.
  std::optional<uint64_t> Used() const;
};

// One open DRM file, as its driver describes it.
struct Fdinfo {
  std::string driver;
  std::optional<uint64_t> client_id;  // Shared by descriptors that were duplicated or inherited.
  std::string pci_address;
  std::vector<FdinfoEngine> engines;
  std::vector<FdinfoRegion> regions;
  bool damaged = false;  // It is cut short, or a value is garbled.
};

// Returns NotFound if `text` describes no DRM client, and DataLoss if it is unclear which one.
// Unknown keys are skipped, because drivers add them freely.
absl::StatusOr<Fdinfo> ParseFdinfo(std::string_view text);

}  // namespace accelstat
