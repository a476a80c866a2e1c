#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "exporter/feed/feed.h"
#include "exporter/feed/skipped_lines.h"
#include "metrics/snapshot_json.h"

namespace accelstat {
namespace {

// A recording whose start was cut off begins with one bad line. Many mean another kind of file.
constexpr uint64_t kMaxLeadingBadLines = 10;

class RecordingFeed final : public Feed {
 public:
  RecordingFeed(std::unique_ptr<LineReader> lines, bool paced)
      : lines_(std::move(lines)), paced_(paced) {}

  absl::Status Start() {
    ReadAhead(kMaxLeadingBadLines);
    if (next_) return absl::OkStatus();
    if (!failure_.ok()) return failure_;
    return absl::DataLossError(absl::StrCat("cannot replay ", lines_->name(), ": ",
                                            skipped_ == 0 ? "the file is empty" : first_cause_));
  }

  Clock::time_point Due() const override { return due_; }

  absl::StatusOr<SnapshotPointer> Take() override {
    // A cut costs only the last snapshot, as it does in a plain file, and Skipped() reports it.
    if (!next_ && !failure_.ok() && !lines_->bytes().cut_off())
      return std::exchange(failure_, absl::OkStatus());
    if (!next_) return absl::OutOfRangeError("the recording has ended");
    SnapshotPointer snapshot = std::exchange(next_, nullptr);
    ReadAhead(UINT64_MAX);
    if (paced_ && next_) {
      const absl::Duration gap =
          std::clamp(next_->time - snapshot->time, absl::ZeroDuration(), kLongestReplayGap);
      due_ = Clock::now() + absl::ToChronoNanoseconds(gap);
    }
    return snapshot;
  }

  std::string Skipped() const override {
    if (skipped_ == 0) return "";
    return DescribeSkipped(lines_->name(), first_skipped_, skipped_, first_cause_);
  }

 private:
  void Skip(uint64_t line, std::string_view cause) {
    if (++skipped_ > 1) return;
    first_skipped_ = line;
    first_cause_ = cause;
  }

  void ReadAhead(uint64_t max_skipped) {
    while (!next_ && skipped_ < max_skipped) {
      const absl::StatusOr<std::string_view> line = lines_->Next();
      if (!line.ok()) {
        if (!absl::IsOutOfRange(line.status())) failure_ = line.status();
        if (lines_->bytes().cut_off()) Skip(lines_->number() + 1, kGzipCutOff);
        return;
      }
      if (absl::StripAsciiWhitespace(*line).empty()) continue;
      absl::StatusOr<Snapshot> snapshot = ParseSnapshot(*line);
      if (snapshot.ok()) {
        next_ = std::make_shared<const Snapshot>(*std::move(snapshot));
      } else {
        Skip(lines_->number(), *line == "{"
                                   ? "expected one snapshot per line, not indented JSON. Try: jq -c"
                                   : snapshot.status().message());
      }
    }
  }

  const std::unique_ptr<LineReader> lines_;
  const bool paced_;
  SnapshotPointer next_;
  Clock::time_point due_;
  absl::Status failure_;
  uint64_t skipped_ = 0;
  uint64_t first_skipped_ = 0;
  std::string first_cause_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Feed>> OpenRecording(const std::string& path, bool paced) {
  absl::StatusOr<std::unique_ptr<LineReader>> lines = LineReader::Open(path);
  if (!lines.ok()) return lines.status();
  return OpenRecording(*std::move(lines), paced);
}

absl::StatusOr<std::unique_ptr<Feed>> OpenRecording(std::unique_ptr<LineReader> lines, bool paced) {
  auto feed = std::make_unique<RecordingFeed>(std::move(lines), paced);
  if (absl::Status status = feed->Start(); !status.ok()) return status;
  return feed;
}

}  // namespace accelstat
