#include "exporter/analysis/files.h"

#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "exporter/analysis/report_builder.h"
#include "exporter/feed/feed.h"
#include "exporter/report/html.h"
#include "exporter/report/phrases.h"
#include "util/line_reader.h"
#include "util/text.h"

namespace accelstat {
namespace {

constexpr size_t kTellingBytes = size_t{256} << 10U;
constexpr size_t kMaxReportBytes = size_t{512} << 20U;

absl::Status Unreadable(const LineReader& file, const absl::Status& why) {
  if (absl::StartsWith(why.message(), "cannot read ")) return why;  // The file's own.
  return absl::DataLossError(absl::StrCat("cannot read ", file.name(), ": ", why.message()));
}

void CleanAll(profiles::Profile& profile) {
  const auto clean = [](auto&... texts) { ((texts = CleanText(texts)), ...); };
  for (auto* entries : {&profile.devices, &profile.types, &profile.nodes}) {
    for (profiles::Entry& entry : *entries) clean(entry.name, entry.type, entry.device);
  }
  for (profiles::Stage& stage : profile.stages) clean(stage.table, stage.name);
  for (profiles::Coverage& coverage : profile.coverage) clean(coverage.delegate);
  for (std::string& note : profile.notes) clean(note);
}

absl::StatusOr<profiles::Profile> ProfileIn(LineReader& file,
                                            const profiles::ReadOptions& options) {
  absl::StatusOr<profiles::Profile> profile =
      profiles::ReadProfile([&] { return file.NextPiece(); }, options);
  if (!profile.ok()) return Unreadable(file, profile.status());
  CleanAll(*profile);
  return profile;
}

absl::StatusOr<Report> SavedReportIn(LineReader& file) {
  std::string text;
  while (true) {
    const absl::StatusOr<std::string_view> piece = file.NextPiece();
    if (!piece.ok()) return piece.status();
    if (piece->empty()) break;
    text += *piece;
    if (text.size() > kMaxReportBytes) {
      return Unreadable(file, absl::DataLossError("it is over 512 MiB long"));
    }
  }
  absl::StatusOr<Report> report = ParseReport(JsonInHtml(text).value_or(text));
  return report.ok() ? report : Unreadable(file, report.status());
}

absl::StatusOr<Report> SummaryOfRecording(std::unique_ptr<LineReader> file) {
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
  Report report = builder.OnRecording();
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

// A pipe or a device is taken as new.
void KeepNewer(const char* path, Candidate& newest) {
  struct stat info {};
  if (stat(path, &info) != 0 || S_ISDIR(info.st_mode)) return;
  const absl::Time modified =
      S_ISREG(info.st_mode) ? absl::FromTimeT(info.st_mtime) : absl::InfiniteFuture();
  if (modified >= newest.modified) newest = {path, modified};
}

Candidate NewestOf(const std::string& pattern) {
  Candidate newest;
  KeepNewer(pattern.c_str(), newest);
  for (const char* ending : {"", "*.json"}) {
    glob_t found{};
    // NOLINTNEXTLINE(concurrency-mt-unsafe): only with a tilde, which is not expanded here.
    if (newest.path.empty() && glob((pattern + ending).c_str(), 0, nullptr, &found) == 0) {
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
  const absl::StatusOr<std::string_view> start = (*file)->Peek(kTellingBytes);
  if (!start.ok()) return start.status();
  if (absl::StrContains(*start, absl::StrCat("\"", kReportVersionField, "\"")) ||
      absl::StrContains(*start, kHtmlReportMark)) {
    return SavedReportIn(**file);
  }
  if (absl::StrContains(*start, "\"accelstat_version\""))
    return SummaryOfRecording(*std::move(file));
  if (start->starts_with("accelstat capture ")) {
    return Unreadable(**file,
                      absl::DataLossError("it is a capture. Try: accelstat --from_capture"));
  }
  absl::StatusOr<profiles::Profile> profile = ProfileIn(**file, options);
  if (!profile.ok()) return profile.status();
  return Report{.accelstat_version = ACCELSTAT_VERSION,
                .verdict = ProfileVerdict(*profile),
                .profile = *std::move(profile)};
}

absl::Status AddProfile(const std::string& pattern, absl::Time start,
                        const profiles::ReadOptions& options, Report& report) {
  const Candidate newest = NewestOf(pattern);
  if (newest.path.empty()) {
    return absl::NotFoundError(absl::StrCat("there is no profile at ", pattern,
                                            ". The runtime must be told to write one"));
  }
  const absl::StatusOr<std::unique_ptr<LineReader>> file = LineReader::Open(newest.path);
  if (!file.ok()) return file.status();
  absl::StatusOr<profiles::Profile> profile = ProfileIn(**file, options);
  if (!profile.ok()) return profile.status();
  report.profile = *std::move(profile);
  // Some file systems keep times to two seconds.
  if (newest.modified < start - absl::Seconds(2)) {
    report.notes.push_back(CleanText(newest.path) + " is older than this run, and so of another.");
  }
  return absl::OkStatus();
}

}  // namespace accelstat
