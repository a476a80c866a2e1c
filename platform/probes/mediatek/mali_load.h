// The Mali GPU's load under the vendor's driver, from the best file that gives it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "metrics/meter.h"
#include "metrics/readings.h"
#include "platform/os/os.h"
#include "platform/probes/mediatek/mali_files.h"

namespace accelstat::mediatek {

class MaliLoad {
 public:
  // A read of /proc/mtk_mali's files restarts the window that the governor sets the clock by.
  explicit MaliLoad(bool may_disturb) : may_disturb_(may_disturb) {}

  // `folder` is the GPU's, if known. With `slept_through`, the governor's last figure is stale.
  void Read(Os& os, const std::string& folder, bool slept_through, DeviceReading& device,
            std::vector<Source>& sources);

 private:
  absl::StatusOr<double> ReadRatio(Os& os, const std::string& path);

  bool may_disturb_;
  LoadIntegrator load_;
  std::optional<DvfsTimes> last_times_;
};

}  // namespace accelstat::mediatek
