#include "util/line_reader.h"

#include <algorithm>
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

// Returns the position of the first CR or LF from `start` on, or the size of `text`. find() is far
// faster than find_first_of(), and the blocks bound its search for an ending that the file lacks.
size_t FindLineEnding(std::string_view text, size_t start) {
  constexpr size_t kBlockBytes = 1024;
  for (; start < text.size(); start += kBlockBytes) {
    const std::string_view block = text.substr(start, kBlockBytes);
    const size_t feed = block.find('\n');
    const size_t ending = std::min(feed, block.substr(0, feed).find('\r'));
    if (ending != std::string_view::npos) return start + ending;
  }
  return text.size();
}

}  // namespace

absl::StatusOr<std::unique_ptr<LineReader>> LineReader::Open(const std::string& path) {
  absl::StatusOr<ByteReader> bytes = ByteReader::Open(path);
  if (!bytes.ok()) return bytes.status();
  return std::unique_ptr<LineReader>(new LineReader(*std::move(bytes)));
}

std::unique_ptr<LineReader> LineReader::Fork() const {
  std::unique_ptr<LineReader> fork(new LineReader(bytes_.Fork()));
  fork->chunk_bytes_ = size_t{32} << 10U;
  fork->encoding_ = encoding_;
  fork->raw_ = raw_;
  fork->text_ = text_.substr(start_);
  fork->peeked_ = peeked_;
  fork->after_return_ = after_return_;
  fork->number_ = number_;
  return fork;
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

void LineReader::Fill() {
  const size_t kept = raw_.size();
  raw_.resize(kept + chunk_bytes_);
  const absl::StatusOr<size_t> size = bytes_.Read(&raw_[kept], chunk_bytes_);
  raw_.resize(kept + size.value_or(0));
  failure_ = size.status();
  at_end_ = raw_.size() == kept;
  if (encoding_ == Encoding::kUnknown) {
    if (raw_.size() < 3 && !at_end_) return;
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
}

absl::StatusOr<std::string_view> LineReader::Peek(size_t bytes) {
  text_.erase(0, std::exchange(start_, 0));
  while (!at_end_ && text_.size() < bytes + kMark.size()) Fill();
  if (!std::exchange(peeked_, true) && text_.starts_with(kMark)) text_.erase(0, kMark.size());
  if (!failure_.ok()) return failure_;
  return text_;
}

absl::StatusOr<std::string_view> LineReader::PeekReadable(size_t bytes) {
  absl::StatusOr<std::string_view> text = Peek(bytes);
  if (text_.empty()) return text;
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
    const size_t end = FindLineEnding(text_, searched);
    if (end < text_.size() || (at_end_ && failure_.ok() && end > start_)) {
      std::string_view line = std::string_view(text_).substr(start_, end - start_);
      ended_ = end < text_.size();
      after_return_ = ended_ && text_[end] == '\r';
      start_ = std::min(end + 1, text_.size());
      ++number_;
      // A later line has a byte-order mark too if two files were concatenated.
      if (line.starts_with(kMark)) line.remove_prefix(kMark.size());
      return line;
    }
    if (!failure_.ok()) {
      start_ = text_.size();
      return std::exchange(failure_, absl::OkStatus());
    }
    if (at_end_) return absl::OutOfRangeError("the file has ended");
    text_.erase(0, std::exchange(start_, 0));
    searched = text_.size();
    if (searched <= kMaxLineBytes) {
      Fill();
    } else {
      at_end_ = true;
      failure_ = absl::DataLossError(
          absl::StrCat("cannot read ", name(), ": line ", number_ + 1, " is over 64 MiB long"));
    }
  }
}

}  // namespace accelstat
