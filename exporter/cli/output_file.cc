#include "exporter/cli/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "gflags/gflags.h"

DEFINE_bool(overwrite, false, "Replace the output file if it exists.");

namespace accelstat {
namespace {

// Writes all of `text` and returns 0, or removes the partial write and returns an errno.
int WriteOrUndo(int file, std::string_view text) {
  const off_t start = lseek(file, 0, SEEK_CUR);
  while (!text.empty()) {
    const ssize_t size = write(file, text.data(), text.size());
    if (size >= 0) {
      text.remove_prefix(size);
    } else if (const int error = errno; error != EINTR) {
      // With O_APPEND, `start` may not be the file's end.
      const bool can_undo = start >= 0 && (fcntl(file, F_GETFL) & O_APPEND) == 0;
      if (can_undo && ftruncate(file, start) == 0) lseek(file, start, SEEK_SET);
      return error;
    }
  }
  return 0;
}

// Writes `text` to a new file beside `path`, and renames that over `path`. Returns 0 or an errno.
int ReplaceByRename(const std::string& path, const struct stat& old, std::string_view text,
                    FileDescriptor& file) {
  std::array<char, PATH_MAX> resolved{};
  if (realpath(path.c_str(), resolved.data()) == nullptr) return errno;
  const std::string target = resolved.data();
  std::string temporary = target.substr(0, target.rfind('/')) + "/.accelstat-XXXXXX";
  FileDescriptor fresh(mkostemp(temporary.data(), O_CLOEXEC));
  if (fresh.get() < 0) return errno;
  // Only root can give a file away, and some file systems have no modes.
  [[maybe_unused]] const int owned = fchown(fresh.get(), old.st_uid, old.st_gid);
  fchmod(fresh.get(), old.st_mode & 0777U);
  int error = WriteOrUndo(fresh.get(), text);
  if (error == 0 && (fsync(fresh.get()) != 0 || rename(temporary.c_str(), target.c_str()) != 0)) {
    error = errno;
  }
  if (error == 0) {
    file = std::move(fresh);
  } else {
    unlink(temporary.c_str());
  }
  return error;
}

// Writes the part beyond the old end first, so that a full disk fails before any old byte changes.
int ReplaceInPlace(int file, off_t old_size, std::string_view text) {
  const size_t overlap = std::min(text.size(), static_cast<size_t>(old_size));
  lseek(file, 0, SEEK_END);
  if (const int error = WriteOrUndo(file, text.substr(overlap)); error != 0) return error;
  if (pwrite(file, text.data(), overlap, 0) != static_cast<ssize_t>(overlap)) return EIO;
  const auto size = static_cast<off_t>(text.size());
  return ftruncate(file, size) == 0 && lseek(file, size, SEEK_SET) >= 0 ? 0 : errno;
}

}  // namespace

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

int OutputFile::Replace(std::string_view text) {
  struct stat old {};
  if (fstat(file_.get(), &old) != 0) return errno;
  const int error = ReplaceByRename(path_, old, text, file_);
  // The folder may be closed to this user, or the file may be mounted into a container.
  const bool cannot_rename = error == EACCES || error == EPERM || error == EROFS || error == EBUSY;
  return cannot_rename ? ReplaceInPlace(file_.get(), old.st_size, text) : error;
}

absl::Status OutputFile::Append(std::string_view text) {
  const int error = has_old_content_ ? Replace(text) : WriteOrUndo(file_.get(), text);
  if (error != 0) return ErrnoError(error, "write", path_);
  has_old_content_ = remove_if_empty_ = false;
  return absl::OkStatus();
}

}  // namespace accelstat
