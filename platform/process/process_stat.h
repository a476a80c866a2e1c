// The parser of /proc/PID/stat.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace accelstat {

struct ProcessStat {
  int pid = 0;
  int parent = 0;
  std::string name;  // May hold any byte but NUL.
  bool kernel_thread = false;
  bool main_thread_exited = false;
  int threads = 0;
  uint64_t user_ticks = 0;
  uint64_t system_ticks = 0;
  uint64_t start_ticks = 0;  // Since boot.
  uint64_t resident_pages = 0;
};

absl::StatusOr<ProcessStat> ParseProcessStat(std::string_view text);

}  // namespace accelstat
