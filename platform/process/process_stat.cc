#include "platform/process/process_stat.h"

#include <vector>

#include "absl/strings/str_split.h"
#include "util/parse.h"

namespace accelstat {

absl::StatusOr<ProcessStat> ParseProcessStat(std::string_view text) {
  constexpr size_t kMaxNameBytes = 255;
  constexpr uint64_t kKernelThreadFlag = 0x00200000;  // PF_KTHREAD in linux/sched.h.

  // The name may itself hold parentheses and spaces, but nothing after it does.
  const size_t open = text.find(" (");
  const size_t close = text.rfind(") ");
  if (open == std::string_view::npos || close == std::string_view::npos || close < open + 2 ||
      close - open > kMaxNameBytes) {
    return absl::DataLossError("the line has no process name");
  }
  // Fields are numbered as in proc_pid_stat(5). A 25th field shows that the 24th is complete.
  constexpr size_t kFirstField = 3;
  const std::vector<std::string_view> fields =
      absl::StrSplit(text.substr(close + 2), absl::MaxSplits(' ', 25 - kFirstField));
  if (fields.size() <= 25 - kFirstField) return absl::DataLossError("the line is cut off");
  bool valid = true;
  const auto field = [&](size_t number) {
    const std::optional<uint64_t> value = ParseInteger(fields[number - kFirstField]);
    valid = valid && value;
    return value.value_or(0);
  };
  const std::optional<int> pid = ParseInteger<int>(text.substr(0, open));
  ProcessStat stat{.pid = pid.value_or(0),
                   .parent = static_cast<int>(field(4)),
                   .name = std::string(text.substr(open + 2, close - open - 2)),
                   .kernel_thread = (field(9) & kKernelThreadFlag) != 0,
                   .main_thread_exited = fields[0] == "Z" || fields[0] == "X",
                   .threads = static_cast<int>(field(20)),
                   .user_ticks = field(14),
                   .system_ticks = field(15),
                   .start_ticks = field(22),
                   .resident_pages = field(24)};
  if (!pid || !valid || stat.resident_pages > UINT32_MAX) {
    return absl::DataLossError("a field is not a valid number");
  }
  return stat;
}

}  // namespace accelstat
