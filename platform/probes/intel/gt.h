// A GT is a part of an Intel GPU with its own clock and sleep state, such as the media engines.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "metrics/snapshot.h"
#include "platform/linux/drm/devices.h"

namespace accelstat {

struct GtFiles;

class Gt {
 public:
  // Lists the GTs without waking the GPU.
  static absl::StatusOr<std::vector<Gt>> FindAll(Os& os, const DrmDevice& device);

  const std::string& name() const { return name_; }
  int number() const;
  bool clock_wakes() const;
  bool SharesTileWith(const Gt& other) const;

  // Fills in what it can, and returns why the actual frequency is missing.
  absl::Status ReadClock(Os& os, Clock& clock);

  // Returns the idle time as a count without an id. This wakes the GPU.
  absl::StatusOr<Count> ReadIdle(Os& os) const;
  // Sets the active reasons in `throttled`, and never clears one. This wakes the GPU.
  absl::Status ReadThrottling(Os& os, std::map<std::string, bool>& throttled) const;

  bool counts_idle() const { return !idle_paths_.empty(); }

 private:
  Gt(Os& os, const GtFiles& files, std::string name, std::string folder);

  const GtFiles* files_;
  std::string name_;
  std::string folder_;
  std::optional<Clock> last_clock_;  // Forgotten when the GTs are listed again.
  absl::Status idle_listed_;
  absl::Status throttle_listed_;
  std::vector<std::string> idle_paths_;
  std::map<std::string, std::string> throttle_paths_;  // By reason.
};

}  // namespace accelstat
