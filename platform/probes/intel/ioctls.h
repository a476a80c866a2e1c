// The ioctl structs that query memory regions. A build machine rarely has both drivers' headers, so
// tests/platform/probes/intel/ioctl_layout_check.cc compares these structs with the kernel's.
#pragma once

#include <array>
#include <cstdint>

namespace accelstat {

inline constexpr uint32_t kI915QueryRequest = 0xc0106479;
inline constexpr uint64_t kI915MemoryQuery = 4;
inline constexpr size_t kI915RegionsOffset = 16;  // In the reply, which starts with a 32-bit count.

struct I915Query {
  uint32_t item_count = 0;
  uint32_t flags = 0;
  uint64_t items_address = 0;
};

struct I915QueryItem {
  uint64_t id = 0;
  int32_t length = 0;  // 0 asks for the length. An error comes back as a negative errno.
  uint32_t flags = 0;
  uint64_t data_address = 0;
};

inline constexpr uint32_t kXeQueryRequest = 0xc0286440;
inline constexpr uint32_t kXeMemoryQuery = 1;
inline constexpr size_t kXeRegionsOffset = 8;

struct XeQuery {
  uint64_t extensions = 0;
  uint32_t id = 0;
  uint32_t length = 0;  // 0 asks for the length.
  uint64_t data_address = 0;
  std::array<uint64_t, 2> reserved{};
};

inline constexpr uint16_t kVramClass = 1;

// Both drivers use this layout, and differ only in the meaning of one field.
struct MemoryRegion {
  uint16_t memory_class = 0;
  uint16_t instance = 0;
  uint32_t unused = 0;
  uint64_t total_bytes = 0;
  uint64_t free_or_used_bytes = 0;  // i915 gives the free bytes, and xe the used bytes.
  std::array<uint64_t, 8> rest{};
};

}  // namespace accelstat
