#include "profiles/file.h"

#include <memory>

#include "absl/strings/str_cat.h"
#include "profiles/other_files.h"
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
  constexpr size_t kStartBytes = 4096;
  const absl::StatusOr<std::string_view> peeked = file.Peek(kStartBytes);
  if (!peeked.ok()) return absl::DataLossError(peeked.status().message());
  const std::string start(peeked->substr(0, kStartBytes));
  const auto about_file = [&](const auto&... cause) {
    return absl::StrCat("cannot read ", file.name(), ": ", cause...);
  };
  const auto other_kind = [&](std::string_view kind) {
    return absl::NotFoundError(
        about_file("the file is ", kind, ", and is no profile or log that accelstat reads"));
  };
  if (const auto kind = BinaryKindOf(file.name(), start)) return other_kind(*kind);

  absl::StatusOr<Profile> profile = ReadProfile([&] { return file.NextPiece(); }, options);
  if (profile.ok()) {
    CleanAllText(*profile);
    return profile;
  }
  const std::string_view cause = profile.status().message();
  if (cause.starts_with("cannot read ")) return absl::DataLossError(cause);  // It names the file.
  if (absl::IsNotFound(profile.status())) {
    return cause.empty() ? other_kind(TextKindOf(start)) : absl::NotFoundError(about_file(cause));
  }
  const bool may_be_onnxruntime = cause == kEmptyFile && file.name().ends_with(".json");
  return absl::DataLossError(about_file(
      cause, may_be_onnxruntime
                 ? ". ONNX Runtime leaves such a file if the process dies before profiling ends: "
                   "call end_profiling(), or let the process exit normally"
                 : ""));
}

absl::StatusOr<Profile> ReadProfileFile(const std::string& path, const ReadOptions& options) {
  const absl::StatusOr<std::unique_ptr<LineReader>> file = LineReader::Open(path);
  if (!file.ok()) return absl::UnavailableError(file.status().message());
  return ReadProfileFile(**file, options);
}

}  // namespace accelstat::profiles
