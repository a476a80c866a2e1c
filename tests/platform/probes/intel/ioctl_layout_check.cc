// Compiles only if our layouts are the kernel's. scripts/check-ioctls supplies the headers.
#include <drm/i915_drm.h>
#include <drm/xe_drm.h>

#include <cstddef>

#include "platform/probes/intel/ioctls.h"

namespace accelstat {

#define SAME_FIELD(Ours, our_field, Theirs, their_field)                      \
  static_assert(sizeof(Ours) == sizeof(Theirs) &&                             \
                offsetof(Ours, our_field) == offsetof(Theirs, their_field) && \
                sizeof(Ours::our_field) == sizeof(Theirs::their_field))

static_assert(kI915QueryRequest == DRM_IOCTL_I915_QUERY);
static_assert(kI915MemoryQuery == DRM_I915_QUERY_MEMORY_REGIONS);
static_assert(kVramClass == I915_MEMORY_CLASS_DEVICE);
static_assert(kI915RegionsOffset == offsetof(drm_i915_query_memory_regions, regions));
static_assert(offsetof(drm_i915_query_memory_regions, num_regions) == 0);
static_assert(offsetof(MemoryRegion, memory_class) ==
              offsetof(drm_i915_memory_region_info, region.memory_class));
SAME_FIELD(I915Query, item_count, drm_i915_query, num_items);
SAME_FIELD(I915Query, items_address, drm_i915_query, items_ptr);
SAME_FIELD(I915QueryItem, id, drm_i915_query_item, query_id);
SAME_FIELD(I915QueryItem, length, drm_i915_query_item, length);
SAME_FIELD(I915QueryItem, data_address, drm_i915_query_item, data_ptr);
SAME_FIELD(MemoryRegion, total_bytes, drm_i915_memory_region_info, probed_size);
SAME_FIELD(MemoryRegion, free_or_used_bytes, drm_i915_memory_region_info, unallocated_size);

static_assert(kXeQueryRequest == DRM_IOCTL_XE_DEVICE_QUERY);
static_assert(kXeMemoryQuery == DRM_XE_DEVICE_QUERY_MEM_REGIONS);
static_assert(kVramClass == DRM_XE_MEM_REGION_CLASS_VRAM);
static_assert(kXeRegionsOffset == offsetof(drm_xe_query_mem_regions, mem_regions));
static_assert(offsetof(drm_xe_query_mem_regions, num_mem_regions) == 0);
SAME_FIELD(XeQuery, id, drm_xe_device_query, query);
SAME_FIELD(XeQuery, length, drm_xe_device_query, size);
SAME_FIELD(XeQuery, data_address, drm_xe_device_query, data);
SAME_FIELD(MemoryRegion, memory_class, drm_xe_mem_region, mem_class);
SAME_FIELD(MemoryRegion, total_bytes, drm_xe_mem_region, total_size);
SAME_FIELD(MemoryRegion, free_or_used_bytes, drm_xe_mem_region, used);

}  // namespace accelstat
