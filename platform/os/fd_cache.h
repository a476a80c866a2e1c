// Keeps open the small files that each sample reads. Opening one costs more than reading it.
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

// Thread-safe. A read that blocks holds up no other.
class FdCache {
 public:
  // Nothing unless `path` is kept and can still be read. It must then be opened anew.
  std::optional<std::string> Read(const std::string& path, size_t offset, size_t length);

  // Takes a file that was just read, and keeps it if it may be kept and has been read before.
  void Offer(const std::string& path, FileDescriptor file);

  // Closes those that have not been read of late.
  void Tidy();

 private:
  struct File {
    FileDescriptor descriptor;
    bool may_be_replaced = false;  // It is not the kernel's, which would fail once it has gone.
    bool used = true;
  };

  bool Admits(const std::string& path);

  std::mutex mutex_;
  std::array<size_t, 2048> offered_{};  // Hashes of recent paths.
  std::unordered_map<std::string, std::shared_ptr<File>> files_;
  std::chrono::steady_clock::time_point tidied_;
};

}  // namespace accelstat
