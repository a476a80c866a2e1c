#include "metrics/source.h"

#include <utility>

namespace accelstat {
namespace {

SourceState StateOf(const absl::Status& status) {
  if (status.ok()) return SourceState::kWorking;
  if (absl::IsNotFound(status) || absl::IsUnimplemented(status)) return SourceState::kAbsent;
  return absl::IsPermissionDenied(status) ? SourceState::kDenied : SourceState::kFailing;
}

}  // namespace

Source Diagnose(std::string name, const absl::Status& status, const Advice& advice,
                std::string bus_id) {
  Source source{.name = std::move(name),
                .state = StateOf(status),
                .detail = std::string(status.ok() ? advice.gives : status.message()),
                .device = std::move(bus_id)};
  switch (source.state) {
    case SourceState::kWorking:
      break;
    case SourceState::kAbsent:
      source.cure = advice.if_absent;
      break;
    case SourceState::kDenied:
      source.cure = advice.if_denied;
      break;
    case SourceState::kFailing:
      source.cure = "Look at that file, and for the driver's complaints: sudo dmesg | tail";
      break;
  }
  return source;
}

void KeepWorst(absl::Status& worst, const absl::Status& status) {
  if (StateOf(status) > StateOf(worst)) worst = status;
}

}  // namespace accelstat
