// Reads a device's count of interrupts.
#pragma once

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "metrics/counter.h"
#include "platform/os/os.h"

namespace accelstat {

// Selects a device's lines in /proc/interrupts.
struct InterruptLines {
  std::string_view device;                 // What an error calls the device, such as NPU.
  std::vector<std::string_view> suffixes;  // A line matches if it ends in one of these.
  bool only_first = false;
};

// Returns the sum over the lines and over all CPUs, or NotFound if no line matches.
absl::StatusOr<Count> ReadInterrupts(Os& os, const InterruptLines& lines);

}  // namespace accelstat
