// Compression of HTTP responses.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace accelstat {

// Returns whether the value of an Accept-Encoding header asks for gzip.
bool AcceptsGzip(std::string_view header);

// Returns nothing if zlib fails, which happens only for lack of memory.
std::optional<std::string> Gzip(std::string_view text);

}  // namespace accelstat
