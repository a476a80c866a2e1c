#include "util/posix.h"

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace accelstat {

absl::Status ErrnoError(int error, std::string_view action, std::string_view subject) {
  std::string cause = std::generic_category().message(error);
  cause[0] = absl::ascii_tolower(cause[0]);
  const std::string message = absl::StrCat("cannot ", action, " ", subject, ": ", cause);
  switch (error) {
    case ENOENT:
    case ENOTDIR:
    case ESRCH:  // A file in /proc whose process has exited.
      return absl::NotFoundError(message);
    case EACCES:
    case EPERM:
      return absl::PermissionDeniedError(message);
    case ENOSYS:
    case ENOTTY:
    case EOPNOTSUPP:
      return absl::UnimplementedError(message);
    default:
      return absl::UnavailableError(message);
  }
}

FileDescriptor::~FileDescriptor() {
  if (fd_ >= 0) close(fd_);
}

}  // namespace accelstat
