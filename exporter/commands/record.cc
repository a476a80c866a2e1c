#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "exporter/cli/feed_flags.h"
#include "exporter/cli/output.h"
#include "exporter/cli/output_file.h"
#include "exporter/commands/commands.h"
#include "exporter/feed/gzip_writer.h"
#include "gflags/gflags.h"
#include "metrics/snapshot_json.h"

DECLARE_uint32(count);

namespace accelstat {
namespace {

// Writes each line with one call, so that a kill loses at most that line.
class RecordingFile {
 public:
  RecordingFile(OutputFile file, bool compressed) : file_(std::move(file)) {
    if (compressed) gzip_.emplace();
  }

  absl::Status Append(std::string_view line) {
    if (!gzip_) return file_.Append(line);
    const absl::StatusOr<std::string> bytes = gzip_->Compress(line);
    absl::Status status = bytes.ok() ? file_.Append(*bytes) : bytes.status();
    if (status.ok()) ending_ = gzip_->Ending();
    return status;
  }

  // Completes the file after the last line that was written, even if a later one has failed.
  absl::Status Finish() { return ending_.empty() ? absl::OkStatus() : file_.Append(ending_); }

 private:
  OutputFile file_;
  std::optional<GzipWriter> gzip_;
  std::string ending_;
};

absl::Status Record(const Operands& operands) {
  const std::string& path = operands.front();
  const StopSignals signals(/*pass_on=*/false);
  const absl::StatusOr<FeedChoice> choice = FeedFromFlags(FLAGS_count, /*paced=*/false);
  if (!choice.ok()) return choice.status();
  absl::StatusOr<OutputFile> opened = OutputFile::Open(path);
  if (!opened.ok()) return opened.status();
  RecordingFile file(*std::move(opened), absl::EndsWithIgnoreCase(path, ".gz"));
  if (FLAGS_count == 0 && !choice->recorded && path != "-") {
    PrintMessage(absl::StrCat("recording to ", path, ". Press Ctrl-C to stop"));
  }
  uint64_t saved = 0;
  absl::Status status =
      ForEachSnapshot(*choice->feed, FLAGS_count, signals, [&](const SnapshotPointer& snapshot) {
        absl::Status written = file.Append(ToJson(*snapshot));
        if (written.ok()) ++saved;
        return written;
      });
  status.Update(file.Finish());
  if (status.ok() || saved == 0) return status;
  return absl::Status(status.code(), absl::StrCat(status.message(), ". The ", saved,
                                                  " snapshots before the error were saved"));
}

}  // namespace

CliCommand RecordCommand() {
  std::vector<FlagSpec> flags = WithFeedFlags({{"count", "N", "0"}, {"overwrite", ""}});
  std::erase_if(flags, [](const FlagSpec& flag) { return flag.name == "replay"; });
  for (FlagSpec& flag : flags) {
    if (flag.name != "url") continue;
    flag = {"url", "URL", nullptr,
            "Read from a remote accelstat serve: HOST, HOST:PORT or https://HOST/PREFIX."};
  }
  return {.name = "record",
          .summary = "Save one JSON snapshot per line for top --replay. FILE.gz is gzipped.",
          .operands = {"FILE", 1, 1},
          .flags = std::move(flags),
          .examples = {"accelstat record run.jsonl.gz",
                       "accelstat record --url=board --count=60 run.jsonl"},
          .run = Record};
}

}  // namespace accelstat
