#include "exporter/feed/gzip_writer.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>

#include "absl/strings/str_cat.h"

namespace accelstat {
namespace {

// Each member of a gzip file ends with a checksum, so a killed recording lacks one only for this
// much text. A member cannot refer to the text of the one before, so smaller ones compress worse.
constexpr uLong kMemberBytes = uLong{1} << 20U;

}  // namespace

void GzipWriter::EndDeflation::operator()(z_stream_s* stream) const {
  deflateEnd(stream);
  delete stream;
}

GzipWriter::GzipWriter() : stream_(new z_stream{}) {
  // 16 selects gzip. deflate() reports a failure.
  deflateInit2(stream_.get(), Z_BEST_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, MAX_MEM_LEVEL,
               Z_DEFAULT_STRATEGY);
}

absl::StatusOr<std::string> GzipWriter::Compress(std::string_view text) {
  std::string bytes;
  if (stream_->total_in >= kMemberBytes) {
    bytes = Ending();
    deflateReset(stream_.get());
  }
  stream_->next_in = reinterpret_cast<const Bytef*>(text.data());
  stream_->avail_in = static_cast<uInt>(text.size());
  std::array<char, 16384> buffer;
  do {
    stream_->next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream_->avail_out = static_cast<uInt>(buffer.size());
    const int result = deflate(stream_.get(), Z_SYNC_FLUSH);
    if (result != Z_OK && result != Z_BUF_ERROR)
      return absl::InternalError(absl::StrCat("cannot compress the recording: ", zError(result)));
    bytes.append(buffer.data(), buffer.size() - stream_->avail_out);
  } while (stream_->avail_out == 0);
  return bytes;
}

// Z_FINISH would give the same bytes, but only once, and the writer needs them before each write
// that may fail.
std::string GzipWriter::Ending() const {
  if (stream_->total_in == 0) return "";
  // An empty last block (RFC 1951, 3.2.6), then the text's CRC-32 and size (RFC 1952, 2.3).
  std::string bytes = {'\x03', '\x00'};
  for (const uLong number : {stream_->adler, stream_->total_in}) {
    for (unsigned shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(number >> shift);
  }
  return bytes;
}

}  // namespace accelstat
