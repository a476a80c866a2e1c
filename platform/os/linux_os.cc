#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <ctime>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "platform/os/linux_child.h"
#include "platform/os/linux_handles.h"
#include "platform/os/os.h"
#include "platform/os/posix.h"

namespace accelstat {
namespace {

struct FolderCloser {
  void operator()(DIR* folder) const { closedir(folder); }
};

absl::StatusOr<std::string> ReadLinkAt(const std::string& root, const std::string& path) {
  std::array<char, PATH_MAX> target;
  const ssize_t size = readlink((root + path).c_str(), target.data(), target.size());
  if (size < 0) return Failure(errno, "read the link", path);
  return std::string(target.data(), size);
}

std::optional<int> FindOwnPid(const std::string& root) {
  // Asked of loadavg because lxcfs covers that file with its own, whose last pid is made up.
  struct statfs info {};
  if (statfs((root + "/proc/loadavg").c_str(), &info) != 0 || info.f_type != PROC_SUPER_MAGIC) {
    return std::nullopt;
  }
  const absl::StatusOr<std::string> self = ReadLinkAt(root, "/proc/self");
  if (!self.ok() || *self != absl::StrCat(getpid())) return std::nullopt;
  return getpid();
}

class LinuxOs final : public Os {
 public:
  explicit LinuxOs(std::string root) : root_(std::move(root)), own_pid_(FindOwnPid(root_)) {}

  absl::StatusOr<std::string> Read(const std::string& path, size_t offset, size_t length) override {
    const FileDescriptor file(open((root_ + path).c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
    if (file.get() < 0) return Failure(errno, "read", path);
    if (offset > 0 && lseek(file.get(), static_cast<off_t>(offset), SEEK_SET) < 0) {
      return Failure(errno, "read", path);
    }
    std::string text;
    std::array<char, 8192> chunk;
    while (text.size() < length) {
      const ssize_t size =
          read(file.get(), chunk.data(), std::min(chunk.size(), length - text.size()));
      if (size == 0) break;
      if (size > 0) {
        text.append(chunk.data(), size);
      } else if (errno != EINTR) {
        return Failure(errno, "read", path);
      }
    }
    return text;
  }

  absl::StatusOr<std::vector<std::string>> List(const std::string& path) override {
    const std::unique_ptr<DIR, FolderCloser> folder(opendir((root_ + path).c_str()));
    if (!folder) return Failure(errno, "list", path);
    std::vector<std::string> names;
    while (true) {
      errno = 0;
      const dirent* entry = readdir(folder.get());  // NOLINT(concurrency-mt-unsafe): own stream.
      if (entry == nullptr) break;
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
    }
    if (errno != 0) return Failure(errno, "list", path);
    return names;
  }

  absl::StatusOr<std::string> ReadLink(const std::string& path) override {
    return ReadLinkAt(root_, path);
  }

  absl::Status CheckAccess(const std::string& path) override {
    if (faccessat(AT_FDCWD, (root_ + path).c_str(), R_OK | W_OK, AT_EACCESS) == 0) {
      return absl::OkStatus();
    }
    return Failure(errno, "open", path);
  }

  absl::StatusOr<std::string> DeviceNumber(const std::string& path) override {
    struct stat info {};
    if (stat((root_ + path).c_str(), &info) != 0) return Failure(errno, "examine", path);
    if (!S_ISCHR(info.st_mode)) return absl::NotFoundError(path + " is no device");
    return absl::StrCat(major(info.st_rdev), ":", minor(info.st_rdev));
  }

  absl::StatusOr<std::unique_ptr<DeviceNode>> OpenNode(const std::string& path) override {
    return OpenLinuxNode(root_, path);
  }

  absl::StatusOr<std::unique_ptr<PerfGroup>> OpenPerf(
      uint32_t type, int cpu, const std::vector<uint64_t>& configs) override {
    return OpenLinuxPerf(type, cpu, configs);
  }

  absl::StatusOr<std::unique_ptr<Child>> Start(const ChildSpec& spec) override {
    return StartLinuxChild(spec);
  }
  std::unique_ptr<Child> StandardInput() override { return OpenStandardInput(); }

  std::optional<std::string> FindProgram(const std::string& folder,
                                         const std::string& name) override {
    const std::string folders = absl::StrCat(folder, ":", Variable("PATH"));
    for (const std::string_view place : absl::StrSplit(folders, ':')) {
      std::string path = absl::StrCat(place, "/", name);
      if (place.starts_with('/') && access(path.c_str(), X_OK) == 0) return path;
    }
    return std::nullopt;
  }

  std::string Variable(const std::string& name) override {
    const char* const value =
        std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): never set.
    return value == nullptr ? "" : value;
  }

  Instant Now() override { return absl::DurationFromTimespec(Time(CLOCK_MONOTONIC)); }
  absl::Time WallTime() override { return absl::TimeFromTimespec(Time(CLOCK_REALTIME)); }
  int TicksPerSecond() override { return static_cast<int>(sysconf(_SC_CLK_TCK)); }
  int PageBytes() override { return static_cast<int>(sysconf(_SC_PAGESIZE)); }
  std::optional<int> OwnPid() override { return own_pid_; }

  absl::StatusOr<absl::Duration> CpuClock(int pid) override {
    if (!own_pid_) return absl::UnimplementedError("/proc does not show our own processes");
    clockid_t clock = 0;
    timespec time{};
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0) {
      return absl::NotFoundError("no such process");
    }
    return absl::DurationFromTimespec(time);
  }

 private:
  static timespec Time(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return time;
  }

  std::string root_;  // Without a final slash.
  std::optional<int> own_pid_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<Os>> OpenOs(const std::string& rootfs) {
  const FileDescriptor folder(open(rootfs.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (folder.get() < 0) return Failure(errno, "open", rootfs);
  return std::make_shared<LinuxOs>(rootfs.substr(0, rootfs.find_last_not_of('/') + 1));
}

}  // namespace accelstat
