#include "exporter/analysis/files.h"

#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "exporter/analysis/report_builder.h"
#include "exporter/feed/feed.h"
#include "exporter/report/formats.h"
#include "exporter/report/phrases.h"
#include "profiles/file.h"
#include "util/line_reader.h"
#include "util/text.h"

namespace accelstat {
namespace {

constexpr size_t kSniffBytes = size_t{256} << 10U;
constexpr size_t kMaxReportBytes = size_t{512} << 20U;

absl::Status ReadError(const LineReader& file, const absl::Status& cause) {
  if (absl::StartsWith(cause.message(), "cannot read ")) return cause;  // Already names the file.
  return absl::DataLossError(absl::StrCat("cannot read ", file.name(), ": ", cause.message()));
}

absl::StatusOr<Report> LoadSavedReport(LineReader& file) {
  std::string text;
  while (true) {
    const absl::StatusOr<std::string_view> piece = file.NextPiece();
    if (!piece.ok()) return piece.status();
    if (piece->empty()) break;
    text += *piece;
    if (text.size() > kMaxReportBytes) {
      return ReadError(file, absl::DataLossError("the file is larger than 512 MiB"));
    }
  }
  absl::StatusOr<Report> report = ParseReport(ExtractJson(text).value_or(text));
  return report.ok() ? report : ReadError(file, report.status());
}

absl::StatusOr<Report> SummariseRecording(std::unique_ptr<LineReader> file) {
  const absl::StatusOr<std::unique_ptr<Feed>> feed =
      OpenRecording(std::move(file), /*paced=*/false);
  if (!feed.ok()) return feed.status();
  ReportBuilder builder(/*has_command=*/false);
  std::optional<absl::Time> last;
  absl::StatusOr<SnapshotPointer> snapshot;
  while ((snapshot = (*feed)->Take()).ok()) {
    const absl::Time time = (*snapshot)->time;
    const absl::Duration step = time - std::exchange(last, time).value_or(time);
    builder.Add(**snapshot, {std::max(absl::ToDoubleSeconds(step), 0.0)});
  }
  Report report = builder.BuildForRecording();
  if (!(*feed)->Skipped().empty()) report.notes.push_back(CleanText((*feed)->Skipped()));
  if (!absl::IsOutOfRange(snapshot.status())) {
    report.notes.push_back(CleanText(snapshot.status().message()));
  }
  return report;
}

struct Candidate {
  std::string path;
  absl::Time modified = absl::InfinitePast();
};

// Replaces `newest` if `path` is at least as new. A pipe or a device always counts as the newest.
void KeepNewer(const char* path, Candidate& newest) {
  struct stat info {};
  if (stat(path, &info) != 0 || S_ISDIR(info.st_mode)) return;
  const absl::Time modified =
      S_ISREG(info.st_mode) ? absl::FromTimeT(info.st_mtime) : absl::InfiniteFuture();
  if (modified >= newest.modified) newest = {path, modified};
}

Candidate FindNewest(const std::string& pattern) {
  Candidate newest;
  KeepNewer(pattern.c_str(), newest);
  for (const char* suffix : {"", "*.json"}) {
    glob_t found{};
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glob() is unsafe only when it expands a tilde.
    if (newest.path.empty() && glob((pattern + suffix).c_str(), 0, nullptr, &found) == 0) {
      for (size_t i = 0; i < found.gl_pathc; ++i) KeepNewer(found.gl_pathv[i], newest);
    }
    globfree(&found);
  }
  return newest;
}

}  // namespace

absl::StatusOr<Report> ReportOnFile(const std::string& path, const profiles::ReadOptions& options) {
  absl::StatusOr<std::unique_ptr<LineReader>> file = LineReader::Open(path);
  if (!file.ok()) return file.status();
  const absl::StatusOr<std::string_view> start = (*file)->Peek(kSniffBytes);
  if (!start.ok()) return start.status();
  if (absl::StrContains(*start, absl::StrCat("\"", kReportVersionField, "\"")) ||
      absl::StrContains(*start, kHtmlReportMarker)) {
    return LoadSavedReport(**file);
  }
  if (absl::StrContains(*start, "\"accelstat_version\""))
    return SummariseRecording(*std::move(file));
  if (start->starts_with("accelstat capture ")) {
    return ReadError(**file,
                     absl::DataLossError("the file is a capture. Try: accelstat --from_capture"));
  }
  absl::StatusOr<profiles::Profile> profile = profiles::ReadProfileFile(**file, options);
  if (!profile.ok()) return profile.status();
  return Report{.accelstat_version = ACCELSTAT_VERSION,
                .verdict = ProfileVerdict(*profile),
                .profile = *std::move(profile)};
}

absl::Status AddProfile(const std::string& pattern, absl::Time start,
                        const profiles::ReadOptions& options, Report& report) {
  const Candidate newest = FindNewest(pattern);
  if (newest.path.empty()) {
    return absl::NotFoundError(
        absl::StrCat("there is no profile at ", pattern, ". Enable profiling in the ML runtime"));
  }
  const absl::StatusOr<std::unique_ptr<LineReader>> file = LineReader::Open(newest.path);
  if (!file.ok()) return file.status();
  absl::StatusOr<profiles::Profile> profile = profiles::ReadProfileFile(**file, options);
  if (!profile.ok()) return profile.status();
  report.profile = *std::move(profile);
  // Some file systems store modification times with a resolution of two seconds.
  if (newest.modified < start - absl::Seconds(2)) {
    report.notes.push_back(CleanText(newest.path) + " was written before this run started.");
  }
  return absl::OkStatus();
}

}  // namespace accelstat
