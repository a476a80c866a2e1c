#include "exporter/cli/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "gflags/gflags.h"

DEFINE_bool(overwrite, false, "Replace the file if it exists.");

namespace accelstat {

absl::StatusOr<OutputFile> OutputFile::Open(const std::string& path) {
  if (path == "-")
    return OutputFile(FileDescriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)), "the output");
  (void)std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size then makes the write fail.
  const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | (FLAGS_overwrite ? O_TRUNC : 0);
  FileDescriptor file(open(path.c_str(), flags, 0666));
  struct stat info {};
  if (file.get() < 0 || fstat(file.get(), &info) != 0) return Failure(errno, "write", path);
  if (S_ISREG(info.st_mode) && info.st_size > 0) {
    return absl::AlreadyExistsError(path + " exists. To replace it, add --overwrite");
  }
  return OutputFile(std::move(file), path);
}

absl::Status OutputFile::Append(std::string_view text) {
  const off_t start = lseek(file_.get(), 0, SEEK_CUR);
  while (!text.empty()) {
    const ssize_t size = write(file_.get(), text.data(), text.size());
    if (size >= 0) {
      text.remove_prefix(size);
    } else if (const int error = errno; error != EINTR) {
      // Standard output may be appending to a file, whose end is then not where we are.
      const bool ours = start >= 0 && (fcntl(file_.get(), F_GETFL) & O_APPEND) == 0;
      [[maybe_unused]] const bool cut = ours && ftruncate(file_.get(), start) == 0;
      return Failure(error, "write", path_);
    }
  }
  return absl::OkStatus();
}

}  // namespace accelstat
