#include "exporter/analysis/files.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "exporter/analysis/conclusions.h"
#include "exporter/analysis/report_builder.h"
#include "exporter/feed/feed.h"
#include "exporter/report/comparison.h"
#include "exporter/report/formats.h"
#include "profiles/file.h"
#include "profiles/merge.h"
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

// Returns whether `text`, which may be cut off, has the JSON key `key` in an outermost object. A
// process or a node can have any name, so finding the word itself proves nothing.
bool HasTopLevelKey(std::string_view text, std::string_view key) {
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '{' || text[i] == '[') ++depth;
    if (text[i] == '}' || text[i] == ']') depth = std::max(depth - 1, 0);
    // Each line of a recording starts afresh, even after a line that was cut off.
    if (text.substr(i).starts_with("\n{")) depth = 0;
    if (text[i] != '"') continue;
    const size_t start = i + 1;
    size_t end = start;
    while (end < text.size() && text[end] != '"' && text[end] != '\n')
      end += text[end] == '\\' ? 2 : 1;
    if (end >= text.size()) return false;
    if (depth == 1 && text.substr(start, end - start) == key &&
        absl::StripLeadingAsciiWhitespace(text.substr(end + 1)).starts_with(':')) {
      return true;
    }
    i = text[end] == '"' ? end : end - 1;
  }
  return false;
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
  const std::string_view json = ExtractJson(text).value_or(text);
  if (HasTopLevelKey(json.substr(0, kSniffBytes), kDiffVersionField)) {
    return ReadError(file, absl::DataLossError("the file is a comparison from accelstat diff"));
  }
  absl::StatusOr<Report> report = ParseReport(json);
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

}  // namespace

absl::StatusOr<Report> ReportOnFile(const std::string& path, const profiles::ReadOptions& options) {
  absl::StatusOr<std::unique_ptr<LineReader>> file = LineReader::Open(path);
  if (!file.ok()) return file.status();
  const absl::StatusOr<std::string_view> start = (*file)->PeekReadable(kSniffBytes);
  if (!start.ok()) return start.status();
  const bool is_html = absl::StripLeadingAsciiWhitespace(*start).starts_with('<');
  if (HasTopLevelKey(*start, kReportVersionField) || HasTopLevelKey(*start, kDiffVersionField) ||
      (is_html && absl::StrContains(*start, kHtmlReportMarker))) {
    return LoadSavedReport(**file);
  }
  if (HasTopLevelKey(*start, "accelstat_version")) return SummariseRecording(*std::move(file));
  if (start->starts_with("accelstat capture ")) {
    return ReadError(**file,
                     absl::DataLossError("the file is a capture. Try: accelstat --from_capture"));
  }
  absl::StatusOr<profiles::Profile> profile = profiles::ReadProfileFile(**file, options);
  if (!profile.ok()) return profile.status();
  Report report{.accelstat_version = ACCELSTAT_VERSION};
  SetProfile(*std::move(profile), report);
  return report;
}

absl::StatusOr<Report> ReportOnFiles(const std::vector<std::string>& paths,
                                     const profiles::ReadOptions& options) {
  if (paths.size() == 1) return ReportOnFile(paths.front(), options);
  Report report{.accelstat_version = ACCELSTAT_VERSION};
  std::string run_path;
  std::vector<profiles::ProfileFile> files;
  std::set<std::string> read;
  for (const std::string& path : paths) {
    if (!read.insert(path).second) continue;
    absl::StatusOr<Report> one = ReportOnFile(path, options);
    if (!one.ok()) return one.status();
    if (one->profile) files.push_back({path, *std::exchange(one->profile, std::nullopt)});
    if (!one->wall_seconds) continue;
    if (report.wall_seconds) {
      return absl::FailedPreconditionError(
          absl::StrCat(run_path, " and ", path,
                       " each describe a run, and cannot be merged. To compare them: accelstat "
                       "diff ",
                       run_path, " ", path));
    }
    report = *std::move(one);
    run_path = path;
  }
  if (!files.empty()) SetProfile(profiles::MergeProfiles(std::move(files)), report);
  return report;
}

}  // namespace accelstat
