// Reads a profile, detecting its format from the content.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "profiles/profile.h"

namespace accelstat::profiles {

// Returns the next chunk of text, valid until the next call, or an empty chunk at the end. A chunk
// may end anywhere. The text must not be UTF-16 or have a byte-order mark.
using TextSource = std::function<absl::StatusOr<std::string_view>()>;

struct ReadOptions {
  std::string device;  // Such as CPU, GPU, NPU or MPS, for formats that name no device.
};

inline constexpr std::string_view kEmptyFile = "the file is empty";

// Parses a profile in bounded memory. An error either comes from `source` or reads well after
// `cannot read FILE: `. NotFound means that the text is not a profile, and may have no message.
absl::StatusOr<Profile> ReadProfile(const TextSource& source, const ReadOptions& options = {});

}  // namespace accelstat::profiles
