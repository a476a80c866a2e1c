// Combines the profiles and logs of one program into one profile.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "profiles/profile.h"

namespace accelstat::profiles {

// Follows the name of a node in one of several sessions, as in `conv1 (session 2)`.
inline constexpr std::string_view kSessionMark = " (session ";

struct ProfileFile {
  std::string name;  // For the user.
  Profile profile;
};

// The operators come from the files that tell the most: times, else placements, else a forecast.
// Several such files are sessions, whose runs are pooled, so that each weighs as much as it ran.
// Every file contributes its reasons, advice, coverage and stages. `files` must not be empty.
Profile MergeProfiles(std::vector<ProfileFile> files);

}  // namespace accelstat::profiles
