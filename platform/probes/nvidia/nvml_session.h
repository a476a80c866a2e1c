// Holds the loaded NVML and its handles, and answers the queries of queries.h.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "platform/os/library.h"
#include "platform/probes/nvidia/nvml_functions.h"

namespace accelstat::nvml {

// Queries may run at once if they have a subject, and differ in subject or topic. Destroying a
// session does not unload NVML, whose threads may still be running: only kClose does.
class Session {
 public:
  absl::StatusOr<ValueTree> Answer(const LibraryQuery& query);

 private:
  struct Gpu {
    Device handle = nullptr;
    EventSet events = nullptr;
    std::map<uint32_t, GpmSample> last_samples;  // By MIG instance.
    // These two outlast kClose.
    std::map<uint64_t, uint64_t> xid_counts;
    std::optional<uint64_t> last_xid;
  };

  absl::StatusOr<ValueTree> Open(const std::vector<std::string>& paths);
  void Close();
  ValueTree Xids(Device device, Gpu& gpu);
  ValueTree Activity(Device device, Gpu& gpu);

  std::optional<Functions> nvml_;
  std::mutex mutex_;  // Guards `gpus_` and their handles, and is never held during a call.
  std::map<std::string, Gpu> gpus_;
};

}  // namespace accelstat::nvml
