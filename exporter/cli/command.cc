#include "exporter/cli/command.h"

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "util/parse.h"

namespace accelstat {
namespace {

constexpr char kExitStatusPayload[] = "accelstat/exit_status";

}  // namespace

absl::Status WithExitStatus(absl::Status error, int exit_status) {
  if (exit_status == 0) return absl::OkStatus();
  error.SetPayload(kExitStatusPayload, absl::Cord(absl::StrCat(exit_status)));
  return error;
}

int ExitStatusOf(const absl::Status& status) {
  if (status.ok()) return 0;
  const std::string given(status.GetPayload(kExitStatusPayload).value_or(absl::Cord()));
  return ParseInteger<int>(given).value_or(absl::IsInvalidArgument(status) ? 2 : 1);
}

}  // namespace accelstat
