// Files that are replaced while accelstat runs, as Kubernetes replaces a Secret.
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

// Reports an error that does not stop the program. May be called on any thread.
using Warn = std::function<void(std::string_view)>;

// Returns the text of each file as UTF-8, whichever encoding the file was saved in.
absl::StatusOr<std::vector<std::string>> ReadSecretFiles(const std::vector<std::string>& paths);

// The latest value that was parsed from a set of files without an error. Thread-safe.
template <typename Value>
class Reloading {
 public:
  using Parse = std::function<absl::StatusOr<Value>(const std::vector<std::string>& texts)>;

  // Fails unless the files are valid now.
  static absl::StatusOr<std::shared_ptr<Reloading>> Open(const std::vector<std::string>& paths,
                                                         const Parse& parse, const Warn& warn) {
    std::shared_ptr<Reloading> files(new Reloading());
    files->paths_ = paths;
    files->parse_ = parse;
    files->warn_ = warn;
    if (absl::Status status = files->Reload(); !status.ok()) return status;
    return files;
  }

  // Rereads the files at most once a second. Compares their contents, because a rotation may swap
  // a link and keep the modification time.
  std::shared_ptr<const Value> Get() {
    const std::lock_guard lock(mutex_);
    if (std::chrono::steady_clock::now() - last_read_ < std::chrono::seconds(1)) return value_;
    const absl::Status status = Reload();
    if (std::exchange(last_status_, status) != status && !status.ok()) {
      warn_(std::string(status.message()) + ". The previous contents stay in use");
    }
    return value_;
  }

 private:
  Reloading() = default;

  absl::Status Reload() {
    last_read_ = std::chrono::steady_clock::now();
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
  Warn warn_;
  std::mutex mutex_;
  std::chrono::steady_clock::time_point last_read_;
  std::vector<std::string> texts_;
  std::shared_ptr<const Value> value_;
  absl::Status last_status_;
};

}  // namespace accelstat
