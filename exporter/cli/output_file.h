// A file that a command writes for the user.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "platform/os/posix.h"

namespace accelstat {

class OutputFile {
 public:
  // Refuses a file that has anything in it, unless --overwrite is set. `-` is standard output.
  static absl::StatusOr<OutputFile> Open(const std::string& path);

  // Writes all of `text` at once, or fails and leaves the file as it was.
  absl::Status Append(std::string_view text);

 private:
  OutputFile(FileDescriptor file, std::string path)
      : file_(std::move(file)), path_(std::move(path)) {}

  FileDescriptor file_;
  std::string path_;
};

}  // namespace accelstat
