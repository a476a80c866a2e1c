#include "util/line_reader.h"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "absl/strings/str_cat.h"

namespace accelstat {
namespace {

constexpr std::string_view kMark = "\xef\xbb\xbf";  // The byte-order mark.

void AppendUtf8(uint32_t code, std::string& text) {
  const unsigned more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr unsigned kLeads[] = {0x00, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(kLeads[more] | code >> (6 * more));
  for (unsigned left = more; left-- > 0;)
    text += static_cast<char>(0x80U | (code >> (6 * left) & 0x3fU));
}

}  // namespace

absl::StatusOr<std::unique_ptr<LineReader>> LineReader::Open(const std::string& path) {
  FileDescriptor file(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                  : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (file.get() < 0) return ErrnoError(errno, "read", path);
  return std::unique_ptr<LineReader>(
      new LineReader(std::move(file), path == "-" ? "standard input" : path));
}

void LineReader::DecodeUtf16() {
  const size_t high = encoding_ == Encoding::kUtf16Big ? 0 : 1;
  const auto unit = [&](size_t at) {
    return uint32_t{static_cast<uint8_t>(raw_[at + high])} << 8U |
           static_cast<uint8_t>(raw_[at + 1 - high]);
  };
  size_t at = 0;
  for (; at + 2 <= raw_.size(); at += 2) {
    uint32_t code = unit(at);
    if (code >= 0xd800 && code < 0xdc00) {
      if (at + 4 > raw_.size()) break;
      if (const uint32_t low = unit(at + 2); low >= 0xdc00 && low < 0xe000) {
        code = 0x10000 + ((code - 0xd800) << 10U) + (low - 0xdc00);
        at += 2;
      }
    }
    AppendUtf8(code, text_);
  }
  raw_.erase(0, at);
}

// gzread() would wait for a full buffer, which stalls a recording that arrives through a pipe.
absl::StatusOr<size_t> LineReader::ReadChunk(char* out, size_t bytes) {
  if (!gzip_) {
    const ssize_t size = read(file_.get(), out, bytes);
    if (size < 0) return ErrnoError(errno, "read", name_);
    return size;
  }
  gzip_->next_out = reinterpret_cast<Bytef*>(out);
  gzip_->avail_out = static_cast<uInt>(bytes);
  while (true) {
    const int result = inflate(gzip_.get(), Z_NO_FLUSH);
    if (result == Z_STREAM_END) inflateReset(gzip_.get());  // Files may have been concatenated.
    const bool is_damaged = result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR;
    if (!is_damaged && gzip_->avail_out < bytes) return bytes - gzip_->avail_out;
    if (is_damaged) break;
    if (gzip_->avail_in > 0) continue;
    compressed_.resize(bytes);
    const ssize_t size = read(file_.get(), compressed_.data(), bytes);
    if (size < 0) return ErrnoError(errno, "read", name_);
    if (size == 0 && gzip_->total_in == 0) return 0;
    if (size == 0) break;
    gzip_->next_in = reinterpret_cast<Bytef*>(compressed_.data());
    gzip_->avail_in = static_cast<uInt>(size);
  }
  return absl::DataLossError(
      absl::StrCat("cannot read ", name_,
                   ": the gzip data is cut off or damaged. gunzip may recover its start"));
}

absl::Status LineReader::Fill() {
  constexpr size_t kChunkBytes = size_t{256} << 10U;
  const size_t kept = raw_.size();
  raw_.resize(kept + kChunkBytes);
  const absl::StatusOr<size_t> size = ReadChunk(&raw_[kept], kChunkBytes);
  raw_.resize(kept + size.value_or(0));
  if (!size.ok()) return size.status();
  at_end_ = *size == 0;
  if (encoding_ == Encoding::kUnknown) {
    if (raw_.size() < 3 && !at_end_) return absl::OkStatus();
    if (raw_.starts_with("\x1f\x8b") && !gzip_) {
      gzip_.reset(new z_stream{}, [](z_stream* stream) {
        inflateEnd(stream);
        delete stream;
      });
      inflateInit2(gzip_.get(), MAX_WBITS + 16);  // 16 selects gzip. inflate() reports a failure.
      compressed_ = std::exchange(raw_, "");
      gzip_->next_in = reinterpret_cast<Bytef*>(compressed_.data());
      gzip_->avail_in = static_cast<uInt>(compressed_.size());
      at_end_ = false;
      return absl::OkStatus();
    }
    encoding_ = raw_.starts_with("\xff\xfe")   ? Encoding::kUtf16Little
                : raw_.starts_with("\xfe\xff") ? Encoding::kUtf16Big
                                               : Encoding::kUtf8;
  }
  if (encoding_ != Encoding::kUtf8) {
    DecodeUtf16();
  } else if (text_.empty()) {
    text_.swap(raw_);
  } else {
    text_ += raw_;
    raw_.clear();
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string_view> LineReader::Peek(size_t bytes) {
  text_.erase(0, std::exchange(start_, 0));
  while (!at_end_ && text_.size() < bytes + kMark.size()) {
    if (absl::Status status = Fill(); !status.ok()) return status;
  }
  if (!std::exchange(peeked_, true) && text_.starts_with(kMark)) text_.erase(0, kMark.size());
  return text_;
}

absl::StatusOr<std::string_view> LineReader::NextPiece() {
  absl::StatusOr<std::string_view> piece = Peek(1);
  start_ = text_.size();
  return piece;
}

absl::StatusOr<std::string_view> LineReader::Next() {
  for (size_t searched = start_;;) {
    if (start_ < text_.size() && std::exchange(after_return_, false) && text_[start_] == '\n') {
      searched = ++start_;
    }
    const auto ending = std::find_if(text_.begin() + static_cast<std::ptrdiff_t>(searched),
                                     text_.end(), [](char c) { return c == '\n' || c == '\r'; });
    const auto end = static_cast<size_t>(ending - text_.begin());
    if (ending != text_.end() || (at_end_ && end > start_)) {
      std::string_view line = std::string_view(text_).substr(start_, end - start_);
      ended_ = ending != text_.end();
      after_return_ = ended_ && *ending == '\r';
      start_ = std::min(end + 1, text_.size());
      ++number_;
      // A later line has a byte-order mark too if two files were concatenated.
      if (line.starts_with(kMark)) line.remove_prefix(kMark.size());
      return line;
    }
    if (at_end_) return absl::OutOfRangeError("the file has ended");
    text_.erase(0, std::exchange(start_, 0));
    searched = text_.size();
    absl::Status status =
        searched <= kMaxLineBytes
            ? Fill()
            : absl::DataLossError(absl::StrCat("cannot read ", name_, ": line ", number_ + 1,
                                               " is over 64 MiB long"));
    if (!status.ok()) {
      at_end_ = true;
      text_.clear();
      return status;
    }
  }
}

}  // namespace accelstat
