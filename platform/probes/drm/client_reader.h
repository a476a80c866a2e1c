// Reads the fdinfo of each descriptor that a process has open on a DRM device.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "platform/linux/drm/fdinfo.h"
#include "platform/linux/drm/sleep_guard.h"
#include "platform/process/file_reader.h"
#include "platform/process/scan_result.h"

namespace accelstat {

// One descriptor of one process.
struct OpenFile {
  const FollowedProcess* process = nullptr;
  std::string node;    // The node's name in sysfs, which may differ from its name in a container.
  std::string bus_id;  // Empty if the device is unknown.
  std::string id;      // The client's id, which all descriptors of one client share.
  std::optional<Instant> opened_after;
  std::optional<Fdinfo> info;  // While the device is not awake, this is from an earlier read.
  Instant time;                // When `info` was read.
  int sleep_count = 0;         // SleepGuard::SleepCount() when `info` was read.
  PowerState power_state = PowerState::kAwake;
  bool unread = false;   // The device has been awake since `info` was read.
  absl::Status failure;  // Why `info` is missing. NotFound if fdinfo has no DRM keys.
};

class ClientReader {
 public:
  // Returns the open files in the order of `scan`. They point into `scan`.
  std::vector<OpenFile> Read(Os& os, ProcessFileReader& reader, SleepGuard& guard,
                             const ScanResult& scan, const std::vector<DrmDevice>& devices);

 private:
  using Key = std::pair<std::string, int>;  // The owner's key and the descriptor's number.
  struct FileState {
    std::string link_text;
    OpenFile file;
    std::optional<Fdinfo> last_info;
  };
  static void TakeFdinfo(const std::string& path, const ProcessFileReader::Result& read,
                         const std::vector<DrmDevice>& devices, SleepGuard& guard,
                         FileState& state);

  std::map<Key, FileState> states_;
};

}  // namespace accelstat
