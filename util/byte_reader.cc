#include "util/byte_reader.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "absl/strings/str_cat.h"

namespace accelstat {
namespace {

constexpr std::string_view kGzipMagic = "\x1f\x8b";

// Z_SYNC_FLUSH ends the data with an empty stored block, whose last bytes are these (zlib.h).
constexpr uint32_t kFlushMarker = 0x0000ffff;

constexpr char kNuls[256] = {};

}  // namespace

void ByteReader::EndInflation::operator()(z_stream_s* stream) const {
  inflateEnd(stream);
  delete stream;
}

absl::StatusOr<ByteReader> ByteReader::Open(const std::string& path) {
  FileDescriptor file(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                  : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (file.get() < 0) return ErrnoError(errno, "read", path);
  return ByteReader(std::make_shared<const FileDescriptor>(std::move(file)),
                    path == "-" ? "standard input" : path);
}

ByteReader ByteReader::Fork() const {
  ByteReader fork(file_, name_);
  fork.offset_ = offset_ - (input_.size() - used_) - held_nuls_;
  fork.forked_ = true;
  fork.detected_ = detected_;
  fork.last_four_bytes_ = last_four_bytes_;
  if (gzip_) {
    fork.gzip_.reset(new z_stream{});
    inflateCopy(fork.gzip_.get(), gzip_.get());  // inflate() reports a failure.
  }
  return fork;
}

std::optional<uint64_t> ByteReader::RegularSize() const {
  struct stat info {};
  if (fstat(file_->get(), &info) != 0 || !S_ISREG(info.st_mode)) return std::nullopt;
  return info.st_size;
}

absl::StatusOr<size_t> ByteReader::ReadFile(char* out, size_t bytes) {
  const ssize_t size = forked_ ? pread(file_->get(), out, bytes, static_cast<off_t>(offset_))
                               : read(file_->get(), out, bytes);
  if (size < 0) return ErrnoError(errno, "read", name_);
  offset_ += size;
  return size;
}

absl::StatusOr<size_t> ByteReader::ReadInput(size_t bytes) {
  input_.erase(0, std::exchange(used_, 0));
  const size_t kept = input_.size();
  input_.resize(kept + bytes);
  absl::StatusOr<size_t> size = ReadFile(&input_[kept], bytes);
  input_.resize(kept + size.value_or(0));
  return size;
}

absl::Status ByteReader::DetectGzip() {
  while (input_.size() < kGzipMagic.size()) {
    const absl::StatusOr<size_t> size = ReadInput(kGzipMagic.size() - input_.size());
    if (!size.ok()) return size.status();
    if (*size == 0) break;
  }
  detected_ = true;
  if (input_ == kGzipMagic) {
    gzip_.reset(new z_stream{});
    inflateInit2(gzip_.get(), MAX_WBITS + 16);  // 16 selects gzip. inflate() reports a failure.
  }
  return absl::OkStatus();
}

// Returns the next bytes to inflate. NUL bytes are held back until another byte follows them,
// because those at the end of a file would decode as text that was never written.
std::string_view ByteReader::NextGzipInput() {
  const std::string_view rest = std::string_view(input_).substr(used_);
  const size_t last = rest.find_last_not_of('\0');
  if (last == std::string_view::npos) {
    held_nuls_ += rest.size();
    used_ = input_.size();
    return {};
  }
  if (held_nuls_ == 0) return rest.substr(0, last + 1);
  return {kNuls, static_cast<size_t>(std::min<uint64_t>(held_nuls_, sizeof kNuls))};
}

// Returns whether the gzip data may end here. A member ends with its text's size, whose last bytes
// are usually NULs, so this tries the held ones on a copy of the stream that has no room for text.
bool ByteReader::IsGzipComplete() const {
  if (gzip_->total_in == 0) return true;
  if (held_nuls_ == 0) return last_four_bytes_ == kFlushMarker;
  const ByteReader trial = Fork();
  trial.gzip_->next_in = reinterpret_cast<const Bytef*>(kNuls);
  trial.gzip_->avail_in = static_cast<uInt>(std::min<uint64_t>(held_nuls_, sizeof kNuls));
  trial.gzip_->avail_out = 0;
  return inflate(trial.gzip_.get(), Z_NO_FLUSH) == Z_STREAM_END;
}

// gzread() would wait for a full buffer, which stalls a recording that arrives through a pipe.
absl::StatusOr<size_t> ByteReader::Inflate(char* out, size_t bytes) {
  const auto failure = [&](const auto&... cause) {
    return absl::DataLossError(absl::StrCat("cannot read ", name_, ": the gzip data is ", cause...,
                                            ". gunzip may recover its start"));
  };
  gzip_->next_out = reinterpret_cast<Bytef*>(out);
  gzip_->avail_out = static_cast<uInt>(bytes);
  while (true) {
    const std::string_view input = NextGzipInput();
    gzip_->next_in = reinterpret_cast<const Bytef*>(input.data());
    gzip_->avail_in = static_cast<uInt>(input.size());
    const int result = inflate(gzip_.get(), Z_NO_FLUSH);
    const size_t taken = input.size() - gzip_->avail_in;
    for (size_t at = taken - std::min<size_t>(taken, 4); at < taken; ++at)
      last_four_bytes_ = last_four_bytes_ << 8U | static_cast<uint8_t>(input[at]);
    if (held_nuls_ > 0) {
      held_nuls_ -= taken;
    } else {
      used_ += taken;
    }
    if (result == Z_STREAM_END) inflateReset(gzip_.get());  // Another member may follow.
    // After an error, the next call of inflate() gives the same error.
    if (gzip_->avail_out < bytes) return bytes - gzip_->avail_out;
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
      return failure("damaged (", gzip_->msg != nullptr ? gzip_->msg : zError(result), ")");
    if (used_ < input_.size()) continue;
    const absl::StatusOr<size_t> size = ReadInput(bytes);
    if (!size.ok()) return size.status();
    if (*size > 0) continue;
    if (IsGzipComplete()) return 0;
    cut_off_ = true;
    return failure("cut off");
  }
}

absl::StatusOr<size_t> ByteReader::Read(char* out, size_t bytes) {
  if (!detected_) {
    if (absl::Status status = DetectGzip(); !status.ok()) return status;
  }
  if (gzip_) return Inflate(out, bytes);
  if (used_ == input_.size()) return ReadFile(out, bytes);
  const size_t size = input_.copy(out, bytes, used_);
  used_ += size;
  return size;
}

}  // namespace accelstat
