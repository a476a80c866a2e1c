// Files that are replaced while we run, as Kubernetes does with a Secret.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace accelstat {

// Told of a trouble that is no reason to stop. Called on any thread.
using Complain = std::function<void(std::string_view)>;

// The text of each, however it was saved.
absl::StatusOr<std::vector<std::string>> ReadSecretFiles(const std::vector<std::string>& paths);

// What was last parsed from some files without an error. Thread-safe.
template <typename Value>
class Rotating {
 public:
  using Parse = std::function<absl::StatusOr<Value>(const std::vector<std::string>& texts)>;

  // Fails unless the files are good now.
  static absl::StatusOr<std::shared_ptr<Rotating>> Open(const std::vector<std::string>& paths,
                                                        const Parse& parse,
                                                        const Complain& complain) {
    std::shared_ptr<Rotating> files(new Rotating());
    files->paths_ = paths;
    files->parse_ = parse;
    files->complain_ = complain;
    if (absl::Status status = files->Reload(); !status.ok()) return status;
    return files;
  }

  // Looks at the files at most once a second. Their contents are compared, since a rotation may
  // swap a link and keep the time.
  std::shared_ptr<const Value> Get() {
    const std::lock_guard lock(mutex_);
    if (std::chrono::steady_clock::now() - looked_ < std::chrono::seconds(1)) return value_;
    const absl::Status status = Reload();
    if (std::exchange(trouble_, status) != status && !status.ok()) {
      complain_(std::string(status.message()) + ". The earlier one stays in use");
    }
    return value_;
  }

 private:
  Rotating() = default;

  absl::Status Reload() {
    looked_ = std::chrono::steady_clock::now();
    absl::StatusOr<std::vector<std::string>> texts = ReadSecretFiles(paths_);
    if (!texts.ok() || *texts == texts_) return texts.status();
    absl::StatusOr<Value> value = parse_(*texts);
    if (!value.ok()) return value.status();
    value_ = std::make_shared<const Value>(*std::move(value));
    texts_ = *std::move(texts);
    return absl::OkStatus();
  }

  std::vector<std::string> paths_;
  Parse parse_;
  Complain complain_;
  std::mutex mutex_;
  std::chrono::steady_clock::time_point looked_;
  std::vector<std::string> texts_;
  std::shared_ptr<const Value> value_;
  absl::Status trouble_;
};

}  // namespace accelstat
