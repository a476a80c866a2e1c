// The formats of the files of Arm's kbase driver and of MediaTek's GPU governor, GED. Each parser
// gives nothing for text in another.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

namespace accelstat::mediatek {

// `N`, `N%`, `N N N` with the load first, or `ACTIVE=N ...`. From 0 to 1.
std::optional<double> ParseLoad(std::string_view text);

// `busy_time: N idle_time: N`, which wrap at 32 bits.
struct DvfsTimes {
  uint32_t busy = 0;
  uint32_t idle = 0;
};
std::optional<DvfsTimes> ParseDvfsTimes(std::string_view text);

// These give hertz.
std::optional<double> ParseGedFrequency(std::string_view text);  // current_freqency
std::optional<double> ParseGpufreqStatus(std::string_view text);
std::optional<double> ParseTopOperatingPoint(std::string_view text);  // gpufreq_opp_dump

struct GpuPages {
  uint64_t total = 0;
  std::map<int, uint64_t> by_process;  // Empty where the driver names none.
};
std::optional<GpuPages> ParseGpuMemory(std::string_view text);

}  // namespace accelstat::mediatek
