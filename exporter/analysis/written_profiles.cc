#include "exporter/analysis/written_profiles.h"

#include <glob.h>
#include <sys/stat.h>

#include <array>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "exporter/analysis/conclusions.h"
#include "exporter/report/phrases.h"
#include "platform/os/native.h"
#include "profiles/file.h"
#include "profiles/merge.h"
#include "util/text.h"

namespace accelstat {
namespace {

Strings Glob(const std::string& pattern) {
  glob_t found{};
  Strings paths;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glob() is unsafe only when it expands a tilde.
  if (glob(pattern.c_str(), 0, nullptr, &found) == 0) {
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  globfree(&found);
  return paths;
}

// Returns what the pattern matches as a path, as a glob and as a prefix.
std::array<Strings, 3> MatchesOf(const std::string& pattern) {
  return {Strings{pattern}, Glob(pattern), Glob(pattern + "*")};
}

std::optional<struct stat> StatOf(const std::string& path) {
  struct stat info {};
  return stat(path.c_str(), &info) == 0 ? std::optional(info) : std::nullopt;
}

std::string VersionOf(const struct stat& info) {
  return absl::StrCat(info.st_ino, " ", info.st_size, " ",
                      absl::ToUnixNanos(native::ModificationTime(info)));
}

struct FoundProfiles {
  void Read(const std::string& path, bool is_empty, const profiles::ReadOptions& options) {
    absl::StatusOr<profiles::Profile> profile = profiles::ReadProfileFile(path, options);
    if (profile.ok()) {
      files.push_back({path, *std::move(profile)});
    } else if (absl::IsNotFound(profile.status()) || (is_empty && !path.ends_with(".json"))) {
      other_kind.Update(profile.status());
    } else {
      damage.Update(profile.status());
      ++damaged;
    }
  }

  std::vector<profiles::ProfileFile> files;
  absl::Status damage;
  uint64_t damaged = 0;
  absl::Status other_kind;
};

}  // namespace

WrittenProfiles::WrittenProfiles(std::string pattern, std::string output)
    : pattern_(std::move(pattern)), output_(std::move(output)) {
  for (const Strings& paths : MatchesOf(pattern_)) {
    for (const std::string& path : paths) {
      if (const auto info = StatOf(path)) versions_before_[path] = VersionOf(*info);
    }
  }
}

absl::Status WrittenProfiles::AddTo(Report& report, const profiles::ReadOptions& options) const {
  const std::optional<struct stat> output = StatOf(output_);
  FoundProfiles found;
  std::set<std::string> tried;
  Strings old;
  for (const Strings& paths : MatchesOf(pattern_)) {
    if (!found.files.empty() || !found.damage.ok()) break;
    for (const std::string& path : paths) {
      const std::optional<struct stat> info = StatOf(path);
      if (!info || S_ISDIR(info->st_mode) || !tried.insert(path).second) continue;
      if (output && output->st_dev == info->st_dev && output->st_ino == info->st_ino) continue;
      const auto before = versions_before_.find(path);
      if (!S_ISREG(info->st_mode)) {
        // Opening a pipe can block, so only one that is named exactly is read.
        if (path == pattern_) found.Read(path, /*is_empty=*/false, options);
      } else if (before != versions_before_.end() && before->second == VersionOf(*info)) {
        old.push_back(path);
      } else {
        found.Read(path, info->st_size == 0, options);
      }
    }
  }
  if (!found.files.empty()) {
    profiles::Profile profile = profiles::MergeProfiles(std::move(found.files));
    profile.skipped += found.damaged;
    if (found.damaged > 0) profile.notes.push_back(CleanText(found.damage.message()) + ".");
    SetProfile(std::move(profile), report);
    return found.damage;
  }
  if (!found.damage.ok()) return found.damage;
  std::string message = "there is no profile at " + pattern_;
  if (!old.empty()) {
    absl::StrAppend(&message, " from this run: ", JoinNames(old), old.size() > 1 ? " were" : " was",
                    " written before it started");
  }
  if (!found.other_kind.ok()) absl::StrAppend(&message, " (", found.other_kind.message(), ")");
  return absl::NotFoundError(message + ". Enable profiling in the ML runtime");
}

}  // namespace accelstat
