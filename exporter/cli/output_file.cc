#include "exporter/cli/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <utility>

#include "gflags/gflags.h"

DEFINE_bool(overwrite, false, "Replace the output file if it exists.");

namespace accelstat {

absl::StatusOr<OutputFile> OutputFile::Open(const std::string& path) {
  if (path == "-")
    return OutputFile(FileDescriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)), "the output");
  (void)std::signal(SIGXFSZ, SIG_IGN);  // Exceeding RLIMIT_FSIZE then only fails the write.
  struct stat info {};
  const bool existed = lstat(path.c_str(), &info) == 0;
  FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666));
  if (file.get() < 0 || fstat(file.get(), &info) != 0) return ErrnoError(errno, "write", path);
  const bool has_content = S_ISREG(info.st_mode) && info.st_size > 0;
  if (has_content && !FLAGS_overwrite) {
    return absl::AlreadyExistsError(path + " exists. To replace it, add --overwrite");
  }
  OutputFile output(std::move(file), path);
  output.has_old_content_ = has_content;
  output.remove_if_empty_ = !existed;
  return output;
}

OutputFile::~OutputFile() {
  struct stat info {};
  if (remove_if_empty_ && fstat(file_.get(), &info) == 0 && info.st_size == 0)
    unlink(path_.c_str());
}

absl::Status OutputFile::Append(std::string_view text) {
  remove_if_empty_ = false;
  if (std::exchange(has_old_content_, false) && ftruncate(file_.get(), 0) != 0) {
    return ErrnoError(errno, "write", path_);
  }
  const off_t start = lseek(file_.get(), 0, SEEK_CUR);
  while (!text.empty()) {
    const ssize_t size = write(file_.get(), text.data(), text.size());
    if (size >= 0) {
      text.remove_prefix(size);
    } else if (const int error = errno; error != EINTR) {
      // Remove the partial write, except with O_APPEND, where `start` may not be the file's end.
      const bool can_undo = start >= 0 && (fcntl(file_.get(), F_GETFL) & O_APPEND) == 0;
      [[maybe_unused]] const bool undone = can_undo && ftruncate(file_.get(), start) == 0;
      return ErrnoError(error, "write", path_);
    }
  }
  return absl::OkStatus();
}

}  // namespace accelstat
