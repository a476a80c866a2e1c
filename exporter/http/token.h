// The bearer token of --token_file.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "exporter/http/secret_files.h"

namespace accelstat {

using TokenFile = Reloading<std::string>;

// The file must hold one word. No error message includes any part of that word.
absl::StatusOr<std::shared_ptr<TokenFile>> OpenTokenFile(const std::string& path, const Warn& warn);

// Returns whether the value of an Authorization header holds `token`. The time that the comparison
// takes does not depend on how much of the token matches.
bool CarriesToken(std::string_view authorization, std::string_view token);

}  // namespace accelstat
