// The files that MediaTek's kernels and their GPU governor, GED, add to Arm's Mali driver.
#pragma once

#include <optional>
#include <string_view>

#include "platform/linux/mali/gpu.h"

namespace accelstat::mediatek {

// Reading a load file in /proc/mtk_mali restarts the window by which the governor sets the clock.
mali::BoardFiles MaliFiles(bool may_read_proc);

// Parses `N`, `N%`, `N N N` with the load first, or `ACTIVE=N ...`. Returns a ratio from 0 to 1.
std::optional<double> ParseLoad(std::string_view text);

// These parsers return hertz.
std::optional<double> ParseGedFrequency(std::string_view text);
std::optional<double> ParseGpufreqStatus(std::string_view text);
std::optional<double> ParseTopOperatingPoint(std::string_view text);

}  // namespace accelstat::mediatek
