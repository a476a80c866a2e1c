#include "tests/matrix/staged_os.h"

#include <fnmatch.h>

#include <algorithm>
#include <cerrno>

#include "absl/strings/str_cat.h"
#include "platform/os/files.h"
#include "util/posix.h"

namespace accelstat {
namespace {

class StagedCounters final : public PerfGroup {
 public:
  StagedCounters(Os& tree, std::vector<std::string> paths)
      : tree_(tree), paths_(std::move(paths)) {}

  // As in the kernel, the counters start from 0 when they are opened.
  absl::StatusOr<std::vector<uint64_t>> Read() override {
    std::vector<uint64_t> values;
    for (size_t i = 0; i < paths_.size(); ++i) {
      const absl::StatusOr<uint64_t> value = ReadNumber(tree_, paths_[i]);
      if (!value.ok()) return value.status();
      if (first_.size() == i) first_.push_back(*value);
      values.push_back(*value - first_[i]);
    }
    return values;
  }

 private:
  Os& tree_;
  std::vector<std::string> paths_;
  std::vector<uint64_t> first_;
};

}  // namespace

class StagedOs::Tool final : public Child {
 public:
  explicit Tool(StagedOs& os) : os_(os) {}

  // It need not wait, because the supervisor rests in the lockstep.
  Output Poll(absl::Duration /*timeout*/) override {
    const std::lock_guard lock(os_.mutex_);
    return {.out = std::exchange(os_.tool_output_, {})};
  }

 private:
  StagedOs& os_;
};

void StagedOs::Protect(std::string pattern) {
  const std::lock_guard lock(mutex_);
  protected_.push_back(std::move(pattern));
}

void StagedOs::AddToolOutput(std::string_view text) {
  const std::lock_guard lock(mutex_);
  tool_output_ += text;
}

bool StagedOs::Denies(const std::string& path) {
  if (is_root_) return false;
  const std::lock_guard lock(mutex_);
  const bool matches = std::any_of(protected_.begin(), protected_.end(), [&](const auto& pattern) {
    return fnmatch(pattern.c_str(), path.c_str(), 0) == 0;
  });
  return matches && !absl::IsNotFound(tree_->CheckAccess(path));
}

absl::StatusOr<std::string> StagedOs::Read(const std::string& path, size_t offset, size_t length) {
  if (Denies(path)) return ErrnoError(EACCES, "read", path);
  return tree_->Read(path, offset, length);
}

absl::StatusOr<std::vector<std::string>> StagedOs::List(const std::string& path) {
  if (Denies(path)) return ErrnoError(EACCES, "list", path);
  return tree_->List(path);
}

absl::StatusOr<std::string> StagedOs::ReadLink(const std::string& path) {
  if (Denies(path)) return ErrnoError(EACCES, "read the link", path);
  return tree_->ReadLink(path);
}

absl::Status StagedOs::CheckAccess(const std::string& path) {
  if (Denies(path)) return ErrnoError(EACCES, "open", path);
  return tree_->CheckAccess(path);
}

absl::StatusOr<std::unique_ptr<DeviceNode>> StagedOs::OpenNode(const std::string& path) {
  if (Denies(path)) return ErrnoError(EACCES, "open", path);
  return tree_->OpenNode(path);
}

absl::StatusOr<ValueTree> StagedOs::Query(const LibraryQuery& query) {
  const std::string library = absl::StrCat("/", query.topic.library->name);
  if (tree_->CheckAccess(library + "-stand-in").ok()) return tree_->Query(query);
  const std::string answers = library + "-answers";
  // Without that folder, the tree would load the real library.
  if (absl::Status status = tree_->CheckAccess(answers); !status.ok()) return status;
  const std::string path =
      absl::StrCat(answers, "/", query.topic.name, "/", query.subject, ".plist");
  if (Denies(path)) return ErrnoError(EPERM, "read", path);
  return tree_->Query(query);
}

absl::StatusOr<std::unique_ptr<PerfGroup>> StagedOs::OpenPerf(
    uint32_t type, int /*cpu*/, const std::vector<uint64_t>& configs) {
  if (!is_root_) return ErrnoError(EACCES, "open", "perf counters");
  std::vector<std::string> paths;
  paths.reserve(configs.size());
  for (const uint64_t config : configs) paths.push_back(absl::StrCat("/perf/", type, "/", config));
  auto counters = std::make_unique<StagedCounters>(*tree_, std::move(paths));
  if (absl::Status status = counters->Read().status(); !status.ok()) return status;
  return counters;
}

absl::StatusOr<std::unique_ptr<Child>> StagedOs::Start(const ChildSpec& /*spec*/) {
  return std::make_unique<Tool>(*this);
}

}  // namespace accelstat
