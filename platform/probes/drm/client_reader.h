// Reads the descriptors that processes hold on DRM devices.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "platform/linux/drm/devices.h"
#include "platform/linux/drm/fdinfo.h"
#include "platform/linux/drm/sleep_guard.h"
#include "platform/process/process_scanner.h"

namespace accelstat {

// One descriptor of one process.
struct Handle {
  const FollowedProcess* process = nullptr;
  std::string node;    // Under the name that sysfs knows it by.
  std::string bus_id;  // Empty if its device is unknown.
  std::string id;      // Of its client: the same for all descriptors that share one.
  std::optional<Instant> opened_after;
  std::optional<Fdinfo> info;  // Of an earlier read while the device is not awake.
  Instant time;                // Of that read.
  int sleep_count = 0;         // The device's, at that read.
  Wakefulness wakefulness = Wakefulness::kAwake;
  absl::Status failure;  // Why there is no info. NotFound if the driver says nothing.
};

class ClientReader {
 public:
  // The handles point into `walk`, and are in its order.
  std::vector<Handle> Read(Os& os, SleepGuard& guard, const ScanResult& scan,
                           const std::vector<DrmDevice>& devices);

 private:
  using Key = std::pair<std::string, int>;  // The owner's key and the descriptor's number.
  struct Memo {
    std::string link_text;
    Handle handle;
    std::optional<Fdinfo> last_info;
  };
  static void ReadOne(Os& os, const std::string& path, const std::vector<DrmDevice>& devices,
                      SleepGuard& guard, Memo& memo);

  std::map<Key, Memo> memos_;
};

}  // namespace accelstat
