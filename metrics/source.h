// Describes the state of a data source for `doctor`.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "metrics/snapshot.h"

namespace accelstat {

// What to tell the user about a source, depending on its state.
struct Advice {
  std::string_view gives;  // Where the data comes from, if the source works.
  std::string_view if_absent{};
  std::string_view if_denied = "Run as root: sudo accelstat";
};

// Returns the state, cause and remedy of a source whose read ended with `status`.
Source Diagnose(std::string name, const absl::Status& status, const Advice& advice,
                std::string bus_id = "");

// Keeps the more serious status in `worst`: a failure outranks a denial, which outranks an absence.
void KeepWorst(absl::Status& worst, const absl::Status& status);

}  // namespace accelstat
