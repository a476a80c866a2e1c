// Helpers for code that makes system calls.
#pragma once

#include <string_view>
#include <utility>

#include "absl/status/status.h"

namespace accelstat {

// Returns the error `cannot <action> <subject>: <cause>`. Its code is NotFound, PermissionDenied,
// Unimplemented or Unavailable, depending on the errno.
absl::Status ErrnoError(int error, std::string_view action, std::string_view subject);

class FileDescriptor {
 public:
  explicit FileDescriptor(int fd = -1) : fd_(fd) {}
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~FileDescriptor();

  int get() const { return fd_; }

 private:
  int fd_;
};

}  // namespace accelstat
