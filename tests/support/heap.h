#pragma once

#include <cstddef>
#include <optional>

#if __has_include(<malloc/malloc.h>)
#include <malloc/malloc.h>
#else
#include <malloc.h>
#endif

namespace accelstat {

// What is allocated now. Unknown under a sanitizer, whose allocator does not tell.
inline std::optional<size_t> HeapBytes() {
#if __has_include(<malloc/malloc.h>)
  const size_t bytes = mstats().bytes_used;
#else
  const size_t bytes = mallinfo2().uordblks + mallinfo2().hblkhd;
#endif
  return bytes > 0 ? std::optional(bytes) : std::nullopt;
}

}  // namespace accelstat
