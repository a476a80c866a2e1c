// Reads a profile of any known format, which it tells by the content.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "profiles/profile.h"

namespace accelstat::profiles {

// Gives the next piece of the text, which is valid until the next call, and at the end an empty
// one. The text is not UTF-16 and has no byte-order mark. A piece may end anywhere.
using TextSource = std::function<absl::StatusOr<std::string_view>()>;

struct ReadOptions {
  std::string device;  // CPU, GPU, NPU or the like, for a format that does not say.
};

// Its memory grows with the number of nodes, not with the text. A failure is the source's own, or
// has a message that can follow `cannot read FILE: `. NotFound means that the text is no profile.
absl::StatusOr<Profile> ReadProfile(const TextSource& source, const ReadOptions& options = {});

}  // namespace accelstat::profiles
