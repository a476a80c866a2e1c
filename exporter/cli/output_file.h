// A file that a command writes for the user.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "util/posix.h"

namespace accelstat {

class OutputFile {
 public:
  // Refuses a file that has anything in it, unless --overwrite is set. `-` is standard output.
  // What it has is kept until the first Append(), and one that is made for nothing is removed.
  static absl::StatusOr<OutputFile> Open(const std::string& path);

  OutputFile(OutputFile&& other) noexcept = default;
  OutputFile& operator=(OutputFile&& other) noexcept = default;
  ~OutputFile();

  // Writes all of `text` at once, or fails and leaves the file as it was.
  absl::Status Append(std::string_view text);

 private:
  OutputFile(FileDescriptor file, std::string path)
      : file_(std::move(file)), path_(std::move(path)) {}

  FileDescriptor file_;
  std::string path_;
  bool has_old_text_ = false;
  bool made_in_vain_ = false;
};

}  // namespace accelstat
