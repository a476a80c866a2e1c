// The part of the POSIX Os that runs other programs.
#pragma once

#include <memory>

#include "platform/os/os.h"

namespace accelstat {

absl::StatusOr<std::unique_ptr<Child>> StartChild(const ChildSpec& spec);

std::unique_ptr<Child> OpenStandardInput();

}  // namespace accelstat
