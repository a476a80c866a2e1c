#include "exporter/http/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace accelstat {

bool AcceptsGzip(std::string_view header) {
  for (const std::string_view item : absl::StrSplit(header, ',')) {
    if (!absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(item.substr(0, item.find(';'))),
                                "gzip")) {
      continue;
    }
    const size_t equals = item.find('=');
    double quality = 1;
    return equals == std::string_view::npos ||
           (absl::SimpleAtod(item.substr(equals + 1), &quality) && quality > 0);
  }
  return false;
}

std::optional<std::string> Gzip(std::string_view text) {
  constexpr int kWindowBitsWithGzipHeader = 15 + 16;
  constexpr int kMemoryLevel = 8;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kWindowBitsWithGzipHeader, kMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    return std::nullopt;
  }
  std::string compressed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(compressed.data());
  stream.avail_out = static_cast<uInt>(compressed.size());
  const int result = deflate(&stream, Z_FINISH);
  compressed.resize(stream.total_out);
  deflateEnd(&stream);
  if (result != Z_STREAM_END) return std::nullopt;
  return compressed;
}

}  // namespace accelstat
