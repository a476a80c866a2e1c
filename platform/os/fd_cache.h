// Keeps open the small files that every sample reads, since opening costs more than reading.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "util/posix.h"

namespace accelstat {

// Thread-safe. A read that blocks does not delay other reads.
class FdCache {
 public:
  // Returns nothing if `path` is not cached or its read fails. The caller must then open it again.
  std::optional<std::string> Read(const std::string& path, size_t offset, size_t length);

  // Takes a file that was just read, and caches it if that is safe and it has been read before.
  void Offer(const std::string& path, FileDescriptor file);

  // Closes the files that have not been read recently.
  void CloseUnused();

 private:
  struct File {
    FileDescriptor descriptor;
    bool may_be_replaced = false;  // Unlike a kernel file, it stays readable after it is deleted.
    bool used = true;
  };

  bool Admits(const std::string& path);

  std::mutex mutex_;
  std::array<size_t, 2048> offered_{};  // Hashes of recent paths.
  std::unordered_map<std::string, std::shared_ptr<File>> files_;
  std::chrono::steady_clock::time_point last_closed_;
};

}  // namespace accelstat
