#include "exporter/http/token.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace accelstat {

absl::StatusOr<std::shared_ptr<TokenFile>> OpenTokenFile(const std::string& path,
                                                         const Warn& warn) {
  const auto parse = [path](const std::vector<std::string>& texts) -> absl::StatusOr<std::string> {
    // The server limits a request's headers to 16 KiB.
    constexpr size_t kMaxTokenBytes = 8192;
    const std::string_view token = absl::StripAsciiWhitespace(texts.front());
    const auto refuse = [&](std::string_view why) {
      return absl::DataLossError(absl::StrCat("cannot use the token in ", path, ": ", why));
    };
    if (token.empty()) return refuse("the file is empty");
    if (token.size() > kMaxTokenBytes) return refuse("the token is over 8 KiB long");
    if (!std::all_of(token.begin(), token.end(), absl::ascii_isgraph)) {
      return refuse("the token must be one word of ASCII. To make one: openssl rand -hex 32");
    }
    return std::string(token);
  };
  return TokenFile::Open({path}, parse, warn);
}

bool CarriesToken(std::string_view authorization, std::string_view token) {
  constexpr std::string_view kScheme = "Bearer ";
  if (token.empty() || !absl::StartsWithIgnoreCase(authorization, kScheme)) return false;
  const std::string_view given = absl::StripAsciiWhitespace(authorization.substr(kScheme.size()));
  volatile size_t difference = given.size() ^ token.size();
  for (size_t i = 0; i < given.size(); ++i) {
    difference = difference | static_cast<unsigned char>(given[i] ^ token[i % token.size()]);
  }
  return difference == 0;
}

}  // namespace accelstat
