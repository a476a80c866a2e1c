// Parses the machine-wide files in /proc.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace accelstat {

// The columns of /proc/stat. The two guest columns that follow are already part of user and nice.
inline constexpr std::array<std::string_view, 8> kCpuModes = {"user",   "nice", "system",  "idle",
                                                              "iowait", "irq",  "softirq", "steal"};

struct CpuTicks {
  int cpu = 0;
  std::vector<uint64_t> by_mode;  // Old kernels have fewer modes.
};

// Returns the online CPUs. The line with their sum is skipped: it jumps when a CPU goes offline.
absl::StatusOr<std::vector<CpuTicks>> ParseProcStat(std::string_view text);

struct MemInfo {
  uint64_t total_bytes = 0;
  std::optional<uint64_t> available_bytes;
  bool available_estimated = false;  // Without MemAvailable: the sum of free, buffers and cache.
  std::optional<uint64_t> swap_total_bytes;
  std::optional<uint64_t> swap_used_bytes;
};

absl::StatusOr<MemInfo> ParseMemInfo(std::string_view text);

// Returns the microseconds in which some task was stalled, from a file in /proc/pressure.
absl::StatusOr<uint64_t> ParsePressure(std::string_view text);

// Returns the sum over all CPUs on each line of /proc/interrupts that ends in one of `suffixes`.
std::vector<uint64_t> ParseInterrupts(std::string_view text,
                                      const std::vector<std::string_view>& suffixes);

}  // namespace accelstat
