#include "platform/linux/interrupts.h"

#include <cstdint>
#include <numeric>
#include <string>

#include "absl/strings/str_cat.h"
#include "platform/linux/proc_files.h"
#include "platform/os/files.h"

namespace accelstat {

absl::StatusOr<Count> ReadInterrupts(Os& os, const InterruptLines& lines) {
  const absl::StatusOr<std::string> text = ReadFile(os, "/proc/interrupts", kLargeFileBytes);
  if (!text.ok()) return text.status();
  const std::vector<uint64_t> counts = ParseInterrupts(*text, lines.suffixes);
  if (counts.empty()) {
    return absl::NotFoundError(absl::StrCat("/proc/interrupts has no line for the ", lines.device));
  }
  const uint64_t total = lines.only_first
                             ? counts.front()
                             : std::accumulate(counts.begin(), counts.end(), uint64_t{0});
  return Count{total, os.Now(), {.max_per_second = 1e6, .restarts = true}};
}

}  // namespace accelstat
