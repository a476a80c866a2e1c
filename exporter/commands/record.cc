#include "absl/strings/str_cat.h"
#include "exporter/cli/feed_flags.h"
#include "exporter/cli/output.h"
#include "exporter/cli/output_file.h"
#include "exporter/commands/commands.h"
#include "gflags/gflags.h"
#include "metrics/snapshot_json.h"

DECLARE_uint32(count);

namespace accelstat {
namespace {

absl::Status Record(const Operands& operands) {
  const std::string& path = operands.front();
  const StopSignals signals(/*pass_on=*/false);
  const absl::StatusOr<FeedChoice> choice = FeedFromFlags(FLAGS_count, /*paced=*/false);
  if (!choice.ok()) return choice.status();
  absl::StatusOr<OutputFile> file = OutputFile::Open(path);
  if (!file.ok()) return file.status();
  if (FLAGS_count == 0 && !choice->recorded && path != "-") {
    PrintMessage(absl::StrCat("recording to ", path, ". Press Ctrl-C to stop"));
  }
  uint64_t saved = 0;
  absl::Status status =
      ForEachSnapshot(*choice->feed, FLAGS_count, signals, [&](const SnapshotPointer& snapshot) {
        absl::Status written = file->Append(ToJson(*snapshot));
        if (written.ok()) ++saved;
        return written;
      });
  if (status.ok() || saved == 0) return status;
  return absl::Status(status.code(), absl::StrCat(status.message(), ". The ", saved,
                                                  " snapshots before the error were saved"));
}

}  // namespace

CliCommand RecordCommand() {
  std::vector<FlagSpec> flags = WithFeedFlags({{"count", "N", "0"}, {"overwrite", ""}});
  std::erase_if(flags, [](const FlagSpec& flag) { return flag.name == "replay"; });
  return {.name = "record",
          .summary = "Save one JSON snapshot per line until stopped, for top --replay.",
          .operands = {"FILE", 1, 1},
          .flags = std::move(flags),
          .examples = {"accelstat record run.jsonl",
                       "accelstat record --url=board --count=60 run.jsonl"},
          .run = Record};
}

}  // namespace accelstat
