// Compression of answers.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace accelstat {

// Whether the value of an Accept-Encoding header asks for gzip.
bool AcceptsGzip(std::string_view header);

// Nothing if zlib fails, which it does only for lack of memory.
std::optional<std::string> Gzip(std::string_view text);

}  // namespace accelstat
