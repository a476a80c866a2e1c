// The bearer token of --token_file.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "exporter/http/secret_files.h"

namespace accelstat {

using TokenFile = Rotating<std::string>;

// The file holds one word. No error shows any of it.
absl::StatusOr<std::shared_ptr<TokenFile>> OpenTokenFile(const std::string& path,
                                                         const Complain& complain);

// Whether the value of an Authorization header has `token`. Its time does not tell how near it
// came.
bool CarriesToken(std::string_view authorization, std::string_view token);

}  // namespace accelstat
