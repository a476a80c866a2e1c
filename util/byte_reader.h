// Reads the bytes of a user's file, and decompresses them if the file is gzipped.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "util/posix.h"

struct z_stream_s;

namespace accelstat {

class ByteReader {
 public:
  // `-` is standard input.
  static absl::StatusOr<ByteReader> Open(const std::string& path);

  // Returns a reader that continues from the same place on its own. Needs a regular file.
  ByteReader Fork() const;

  // Reads up to `bytes` without waiting for more than a pipe holds. Returns 0 at the end. Gzip data
  // may end where its writer flushed it, as a killed writer leaves it. All the data that comes
  // before any other cut, or before damage, is returned ahead of the error. Final NUL bytes are
  // padding if the gzip data is complete. Otherwise they are a cut, as a power failure leaves it.
  absl::StatusOr<size_t> Read(char* out, size_t bytes);

  const std::string& name() const { return name_; }
  // Returns the size that the file has now, or nothing if it is not a regular file.
  std::optional<uint64_t> RegularSize() const;
  // Returns whether Read() has failed because the gzip data is cut off, rather than damaged.
  bool cut_off() const { return cut_off_; }

 private:
  struct EndInflation {
    void operator()(z_stream_s* stream) const;
  };

  ByteReader(std::shared_ptr<const FileDescriptor> file, std::string name)
      : file_(std::move(file)), name_(std::move(name)) {}
  absl::StatusOr<size_t> ReadFile(char* out, size_t bytes);
  absl::StatusOr<size_t> ReadInput(size_t bytes);
  absl::Status DetectGzip();
  std::string_view NextGzipInput();
  bool IsGzipComplete() const;
  absl::StatusOr<size_t> Inflate(char* out, size_t bytes);

  std::shared_ptr<const FileDescriptor> file_;
  std::string name_;
  uint64_t offset_ = 0;  // Of the next byte to read from the file.
  bool forked_ = false;  // Forks share the descriptor, so they cannot use its position.
  bool detected_ = false;
  std::string input_;  // Bytes of the file, of which the first `used_` have been consumed.
  size_t used_ = 0;
  // Counts the NUL bytes that were read before the rest of `input_`, but are not yet inflated.
  uint64_t held_nuls_ = 0;
  std::unique_ptr<z_stream_s, EndInflation> gzip_;  // Null unless the file is compressed.
  uint32_t last_four_bytes_ = 0;                    // Of the input that `gzip_` has consumed.
  bool cut_off_ = false;
};

}  // namespace accelstat
