// Compresses a recording so that the file can be read up to its last snapshot at any time.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

struct z_stream_s;

namespace accelstat {

class GzipWriter {
 public:
  GzipWriter();

  // Returns the bytes to append to the file. They hold all of `text`, and none of it is buffered.
  absl::StatusOr<std::string> Compress(std::string_view text);

  // Returns the bytes that complete the file if they follow what Compress() has returned so far.
  std::string Ending() const;

 private:
  struct EndDeflation {
    void operator()(z_stream_s* stream) const;
  };

  std::unique_ptr<z_stream_s, EndDeflation> stream_;
};

}  // namespace accelstat
