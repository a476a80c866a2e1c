// A file that a command writes for the user.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "util/posix.h"

namespace accelstat {

class OutputFile {
 public:
  // Opens `path`, or standard output for `-`. Fails for a non-empty file unless --overwrite is set.
  // Old content is kept until an Append() succeeds. A new file that is never written is removed.
  static absl::StatusOr<OutputFile> Open(const std::string& path);

  OutputFile(OutputFile&& other) noexcept = default;
  OutputFile& operator=(OutputFile&& other) noexcept = default;
  ~OutputFile();

  // Writes all of `text`, or fails and leaves the file as it was.
  absl::Status Append(std::string_view text);

 private:
  OutputFile(FileDescriptor file, std::string path)
      : file_(std::move(file)), path_(std::move(path)) {}

  // Returns 0 or an errno.
  int Replace(std::string_view text);

  FileDescriptor file_;
  std::string path_;
  bool has_old_content_ = false;
  bool remove_if_empty_ = false;
};

}  // namespace accelstat
