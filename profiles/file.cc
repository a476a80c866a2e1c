#include "profiles/file.h"

#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "util/text.h"

namespace accelstat::profiles {
namespace {

void CleanAllText(Profile& profile) {
  const auto clean = [](auto&... texts) { ((texts = CleanText(texts)), ...); };
  for (auto* entries : {&profile.devices, &profile.types, &profile.nodes}) {
    for (Entry& entry : *entries) clean(entry.name, entry.type, entry.device);
  }
  for (Stage& stage : profile.stages) clean(stage.table, stage.name);
  for (Coverage& coverage : profile.coverage) clean(coverage.delegate);
  for (Reason& reason : profile.reasons) clean(reason.type, reason.node, reason.text);
  for (Buffer& buffer : profile.buffers) clean(buffer.device, buffer.purpose);
  for (std::string& note : profile.notes) clean(note);
}

}  // namespace

absl::StatusOr<Profile> ReadProfileFile(LineReader& file, const ReadOptions& options) {
  absl::StatusOr<Profile> profile = ReadProfile([&] { return file.NextPiece(); }, options);
  if (profile.ok()) {
    CleanAllText(*profile);
    return profile;
  }
  const absl::Status& cause = profile.status();
  // The reader's errors already name the file.
  if (absl::StartsWith(cause.message(), "cannot read "))
    return absl::DataLossError(cause.message());
  return absl::Status(
      absl::IsNotFound(cause) ? absl::StatusCode::kNotFound : absl::StatusCode::kDataLoss,
      absl::StrCat("cannot read ", file.name(), ": ", cause.message()));
}

absl::StatusOr<Profile> ReadProfileFile(const std::string& path, const ReadOptions& options) {
  const absl::StatusOr<std::unique_ptr<LineReader>> file = LineReader::Open(path);
  if (!file.ok()) return absl::UnavailableError(file.status().message());
  return ReadProfileFile(**file, options);
}

}  // namespace accelstat::profiles
