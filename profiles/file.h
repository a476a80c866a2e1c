// Reads a profile or a runtime's log from a user's file.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "profiles/profile.h"
#include "profiles/reader.h"
#include "util/line_reader.h"

namespace accelstat::profiles {

// The result's text is safe to show, and every error names the file. NotFound means that the file
// was read and is of another kind. Any other error means that it is unreadable, empty or damaged.
absl::StatusOr<Profile> ReadProfileFile(LineReader& file, const ReadOptions& options = {});
absl::StatusOr<Profile> ReadProfileFile(const std::string& path, const ReadOptions& options = {});

}  // namespace accelstat::profiles
