// The APU's small files. Only these are read: others beside them go to the firmware.
#pragma once

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "metrics/readings.h"
#include "platform/os/os.h"

namespace accelstat::mediatek {

// By engine.
absl::StatusOr<Gauges> ReadQueues(Os& os);

// The folders of the APU's devfreq devices.
absl::StatusOr<std::vector<std::string>> FindCaps(Os& os);

// Their cur_freq is the thermal cap and not the clock: the driver always reports a full load.
absl::Status ReadCaps(Os& os, const std::vector<std::string>& folders, DeviceReading& device);

// Hertz by engine. Intrusive: it writes to debugfs, messages the firmware and adds to dmesg.
absl::StatusOr<Gauges> AskTrueClocks(Os& os);

// The Genio 350's APU, which is a remote processor without apusys. Returns its folder.
absl::StatusOr<std::string> FindRemoteProcessor(Os& os);
absl::StatusOr<bool> ReadIsRunning(Os& os, const std::string& folder);
absl::StatusOr<Count> ReadInterrupts(Os& os);

}  // namespace accelstat::mediatek
