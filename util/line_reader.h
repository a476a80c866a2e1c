// Reads a user's text file line by line.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "util/byte_reader.h"

namespace accelstat {

// Accepts gzip, any line ending, a byte-order mark, and the UTF-16 that PowerShell writes.
class LineReader {
 public:
  static constexpr size_t kMaxLineBytes = size_t{64} << 20U;

  // `-` is standard input.
  static absl::StatusOr<std::unique_ptr<LineReader>> Open(const std::string& path);

  // Returns a reader that continues from the same place on its own. Needs a regular file. A fork
  // reads in small chunks, so that each of its own forks takes under 100 KiB.
  std::unique_ptr<LineReader> Fork() const;

  // Returns the next line without its ending, valid until the next call. Fails with OutOfRange at
  // the end of the file and after an error. The lines before an error are returned first.
  absl::StatusOr<std::string_view> Next();

  // Returns at least `bytes` of the remaining text, if that much is left, without consuming it.
  absl::StatusOr<std::string_view> Peek(size_t bytes);
  // Like Peek(), but returns the text that comes before an error, if there is any.
  absl::StatusOr<std::string_view> PeekReadable(size_t bytes);

  // Returns the next chunk of text regardless of lines, or an empty chunk at the end of the file.
  absl::StatusOr<std::string_view> NextPiece();

  const std::string& name() const { return bytes_.name(); }
  const ByteReader& bytes() const { return bytes_; }
  uint64_t number() const { return number_; }
  // Returns false if the last line had no line ending, as in a truncated file.
  bool ended() const { return ended_; }

 private:
  enum class Encoding { kUnknown, kUtf8, kUtf16Little, kUtf16Big };

  explicit LineReader(ByteReader bytes) : bytes_(std::move(bytes)) {}
  void Fill();
  void DecodeUtf16();

  ByteReader bytes_;
  size_t chunk_bytes_ = size_t{256} << 10U;
  absl::Status failure_;  // The error that follows `text_`.
  Encoding encoding_ = Encoding::kUnknown;
  std::string raw_;  // Not yet decoded.
  std::string text_;
  size_t start_ = 0;
  bool at_end_ = false;
  bool peeked_ = false;
  bool after_return_ = false;
  bool ended_ = true;
  uint64_t number_ = 0;
};

}  // namespace accelstat
