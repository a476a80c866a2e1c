// Reads the snapshots of a recording in any order.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "exporter/feed/feed.h"
#include "util/line_reader.h"

namespace accelstat {

// Gzip data can only be read forwards, so the index keeps bookmarks: copies of the reader's state,
// at even distances. Their number is limited, and each snapshot adds only its line and its
// position. Damaged lines are only counted. Not thread-safe.
class IndexedRecording {
 public:
  static constexpr size_t kMaxBookmarks = 256;

  // `lines` must be at the start of a regular file. Bookmarks are at first `bookmark_bytes` of text
  // apart, and further once there would be too many.
  explicit IndexedRecording(const LineReader& lines, uint64_t bookmark_bytes = uint64_t{1} << 20U);

  // Adds one more line of the file to the index, unless that is complete.
  void Extend();
  bool complete() const { return scanner_ == nullptr; }
  // Makes the index incomplete again if the file has grown, as it does while `record` runs.
  void CheckForGrowth();

  // The number of snapshots in the index so far.
  size_t size() const { return entries_.size(); }
  // Returns the time from the first snapshot to this one. A clock that was set back adds nothing.
  absl::Duration PositionOf(size_t index) const { return entries_[index].position; }
  // Returns the number of snapshots in the index whose position is less than `position`.
  size_t CountBefore(absl::Duration position) const;

  // The size of the largest snapshot in the index, or 1 if there is none.
  size_t max_snapshot_bytes() const { return max_snapshot_bytes_; }

  // Returns null if the snapshot is damaged. Reading in ascending order is the fastest.
  SnapshotPointer Read(size_t index);

  // Returns the error that ended the file early, if any.
  const absl::Status& failure() const { return failure_; }
  // Returns a message about the damaged lines found so far, or an empty string.
  std::string Skipped() const;
  size_t bookmarks() const { return bookmarks_.size(); }

 private:
  struct Entry {
    uint64_t line = 0;
    absl::Duration position;
  };

  struct BadLine {
    uint64_t number = 0;
    std::string cause;
  };

  void AddBookmark();
  void AddLine(std::string_view text);
  void Skip(uint64_t line, std::string_view cause);

  std::deque<Entry> entries_;
  absl::Time last_time_;
  size_t max_snapshot_bytes_ = 1;
  std::vector<std::unique_ptr<LineReader>> bookmarks_;  // In the order of the file.
  uint64_t bookmark_bytes_;
  uint64_t bytes_since_bookmark_ = 0;
  std::unique_ptr<LineReader> scanner_;   // Builds the index.
  std::optional<uint64_t> scanned_size_;  // The size of the file when `scanner_` started.
  std::unique_ptr<LineReader> reader_;    // Serves Read().
  absl::Status failure_;
  uint64_t whole_lines_ = 0;  // The number of lines that have been scanned up to their ending.
  uint64_t skipped_ = 0;      // Does not count `unfinished_`.
  BadLine first_skipped_;
  // The last line, if it is bad. It may be whole once the file has grown.
  std::optional<BadLine> unfinished_;
  // Says for each entry whether Read() has already counted it in `skipped_`.
  std::vector<bool> unreadable_;
};

}  // namespace accelstat
