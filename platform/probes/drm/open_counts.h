// Tells, without looking at any process, whether a DRM device may have been opened.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "platform/os/os.h"

namespace accelstat {

// Each open file holds a reference on its driver's module, whichever container opened it: see
// fops_get() in drm_stub_open() (drm_drv.c) and accel_stub_open() (drm_accel.c). A buffer that is
// exported as a dma-buf holds one too, so a count that changes does not prove a new client.
class OpenCounts {
 public:
  // Sets the drivers of all devices. Nullopt means that there may be devices that sysfs omits.
  void Watch(std::optional<std::set<std::string>> drivers);

  // Returns false if every driver's count is the same as at the last call. A driver that is built
  // into the kernel has no count, so the answer is then always true.
  bool MayHaveChanged(Os& os);

 private:
  std::optional<std::vector<uint64_t>> Read(Os& os) const;

  std::optional<std::set<std::string>> drivers_;
  std::optional<std::vector<uint64_t>> counts_;
};

}  // namespace accelstat
