#include "exporter/feed/indexed_recording.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "exporter/feed/skipped_lines.h"
#include "metrics/snapshot_json.h"

namespace accelstat {
namespace {

// Parsing a snapshot takes far longer than reading its line, so this takes the time from where
// `record` puts it. Only a line that another tool has rewritten, or that is cut off, is parsed.
absl::StatusOr<absl::Time> TimeOfSnapshot(std::string_view line) {
  absl::Time time;
  if (std::string_view rest = line;
      absl::ConsumePrefix(&rest, R"({"version":1,"time":")") && rest.ends_with("]}") &&
      absl::ParseTime(absl::RFC3339_full, rest.substr(0, rest.find('"')), &time, nullptr) &&
      time > absl::InfinitePast() && time < absl::InfiniteFuture()) {
    return time;
  }
  const absl::StatusOr<Snapshot> snapshot = ParseSnapshot(line);
  if (!snapshot.ok()) return snapshot.status();
  return snapshot->time;
}

}  // namespace

IndexedRecording::IndexedRecording(const LineReader& lines, uint64_t bookmark_bytes)
    : bookmark_bytes_(bookmark_bytes) {
  bookmarks_.push_back(lines.Fork());
  CheckForGrowth();
}

void IndexedRecording::CheckForGrowth() {
  if (!complete() || !failure_.ok()) return;
  const std::optional<uint64_t> size = bookmarks_.front()->bytes().RegularSize();
  if (size <= scanned_size_) return;
  scanned_size_ = size;
  scanner_ = bookmarks_.back()->Fork();
  bytes_since_bookmark_ = 0;
  reader_.reset();  // It may have met the old end.
}

void IndexedRecording::AddBookmark() {
  bytes_since_bookmark_ = 0;
  bookmarks_.push_back(scanner_->Fork());
  if (bookmarks_.size() <= kMaxBookmarks) return;
  for (size_t i = 1; i < bookmarks_.size(); i += 2) bookmarks_[i].reset();
  std::erase(bookmarks_, nullptr);
  bookmark_bytes_ *= 2;
}

void IndexedRecording::AddLine(std::string_view text) {
  const uint64_t number = scanner_->number();
  if (scanner_->ended()) whole_lines_ = number;
  unfinished_.reset();
  // The last scan may have met a whole snapshot that lacked only its line ending.
  if (text.empty() || (!entries_.empty() && number == entries_.back().line)) return;
  const absl::StatusOr<absl::Time> time = TimeOfSnapshot(text);
  if (time.ok()) {
    const absl::Duration step = std::max(*time - last_time_, absl::ZeroDuration());
    entries_.push_back(
        {number, entries_.empty() ? absl::ZeroDuration() : entries_.back().position + step});
    unreadable_.push_back(false);
    last_time_ = *time;
    max_snapshot_bytes_ = std::max(max_snapshot_bytes_, text.size());
  } else if (scanner_->ended()) {
    Skip(number, time.status().message());
  } else {
    unfinished_ = BadLine{number, std::string(time.status().message())};
  }
}

void IndexedRecording::Extend() {
  if (complete()) return;
  const absl::StatusOr<std::string_view> line = scanner_->Next();
  if (!line.ok()) {
    if (scanner_->bytes().cut_off()) {
      unfinished_ = BadLine{scanner_->number() + 1, std::string(kGzipCutOff)};
    } else if (!absl::IsOutOfRange(line.status())) {
      failure_ = line.status();
    }
    scanner_.reset();
    return;
  }
  // After the file has grown, the scanner passes some lines a second time.
  if (scanner_->number() > whole_lines_) AddLine(absl::StripAsciiWhitespace(*line));
  bytes_since_bookmark_ += line->size() + 1;
  if (bytes_since_bookmark_ >= bookmark_bytes_ && scanner_->ended()) AddBookmark();
}

size_t IndexedRecording::CountBefore(absl::Duration position) const {
  const auto is_before = [&](const Entry& entry) { return entry.position < position; };
  return std::partition_point(entries_.begin(), entries_.end(), is_before) - entries_.begin();
}

SnapshotPointer IndexedRecording::Read(size_t index) {
  const uint64_t wanted = entries_[index].line;
  const auto is_before = [&](const auto& lines) { return lines->number() < wanted; };
  const LineReader& bookmark =
      **(std::partition_point(bookmarks_.begin(), bookmarks_.end(), is_before) - 1);
  if (!reader_ || !is_before(reader_) || reader_->number() < bookmark.number())
    reader_ = bookmark.Fork();
  absl::StatusOr<std::string_view> line = reader_->Next();
  while (line.ok() && is_before(reader_)) line = reader_->Next();
  absl::StatusOr<Snapshot> snapshot =
      line.ok() ? ParseSnapshot(*line)
                : absl::DataLossError("the file has changed since it was opened");
  if (snapshot.ok()) return std::make_shared<const Snapshot>(*std::move(snapshot));
  if (!unreadable_[index]) Skip(wanted, snapshot.status().message());
  unreadable_[index] = true;
  return nullptr;
}

void IndexedRecording::Skip(uint64_t line, std::string_view cause) {
  if (++skipped_ == 1 || line < first_skipped_.number) first_skipped_ = {line, std::string(cause)};
}

std::string IndexedRecording::Skipped() const {
  if (skipped_ == 0 && !unfinished_) return "";
  const BadLine& first = skipped_ == 0 && unfinished_ ? *unfinished_ : first_skipped_;
  return DescribeSkipped(bookmarks_.front()->name(), first.number, skipped_ + (unfinished_ ? 1 : 0),
                         first.cause);
}

}  // namespace accelstat
