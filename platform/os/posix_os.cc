#include <dirent.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <unistd.h>
#if __has_include(<sys/sysmacros.h>)
#include <sys/sysmacros.h>
#endif

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <ctime>
#include <map>
#include <mutex>
#include <string_view>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "platform/os/fd_cache.h"
#include "platform/os/files.h"
#include "platform/os/native.h"
#include "platform/os/os.h"
#include "platform/os/posix_child.h"
#include "platform/os/trusted_path.h"
#include "util/posix.h"

namespace accelstat {
namespace {

class PosixNode final : public DeviceNode {
 public:
  PosixNode(FileDescriptor file, std::string path)
      : file_(std::move(file)), path_(std::move(path)) {}

  absl::Status Ioctl(uint32_t request, void* argument, Results /*results*/) override {
    // DRM asks its callers to retry after EINTR and EAGAIN.
    for (int tries = 3; ioctl(file_.get(), request, argument) != 0;) {
      if ((errno != EINTR && errno != EAGAIN) || --tries == 0)
        return ErrnoError(errno, "query", path_);
    }
    return absl::OkStatus();
  }

 private:
  FileDescriptor file_;
  std::string path_;
};

struct FolderCloser {
  void operator()(DIR* folder) const { closedir(folder); }
};

absl::StatusOr<std::string> ReadUpTo(const FileDescriptor& file, size_t length,
                                     const std::string& path, bool non_blocking) {
  std::string text;
  std::array<char, 8192> chunk;
  while (text.size() < length) {
    const ssize_t size =
        read(file.get(), chunk.data(), std::min(chunk.size(), length - text.size()));
    if (size == 0 || (size < 0 && errno == EAGAIN && non_blocking)) break;
    if (size > 0) {
      text.append(chunk.data(), size);
    } else if (errno != EINTR) {
      return ErrnoError(errno, "read", path);
    }
  }
  return text;
}

absl::StatusOr<std::string> ReadLinkAt(const std::string& root, const std::string& path) {
  std::array<char, PATH_MAX> target;  // Not zeroed: this is called for each descriptor.
  target[0] = 0;
  const ssize_t size = readlink((root + path).c_str(), target.data(), target.size());
  if (size < 0) return ErrnoError(errno, "read the link", path);
  return std::string(target.data(), size);
}

std::optional<int> FindOwnPid(const std::string& root) {
  if (!native::HasRealProc(root)) return std::nullopt;
  const absl::StatusOr<std::string> self = ReadLinkAt(root, "/proc/self");
  if (!self.ok() || *self != absl::StrCat(getpid())) return std::nullopt;
  return getpid();
}

class PosixOs final : public Os {
 public:
  explicit PosixOs(std::string root)
      : root_(std::move(root)),
        own_pid_(FindOwnPid(root_)),
        is_mac_(root_.empty() ? native::IsMac() : IsSimulated("mac")) {}

  void BeginSample() override { fd_cache_.CloseUnused(); }

  absl::StatusOr<std::string> Read(const std::string& path, size_t offset, size_t length) override {
    if (std::optional<std::string> text = fd_cache_.Read(path, offset, length))
      return *std::move(text);
    FileDescriptor file = Open(path, O_RDONLY);
    if (file.get() < 0) return ErrnoError(errno, "read", path);
    if (offset > 0 && lseek(file.get(), static_cast<off_t>(offset), SEEK_SET) < 0) {
      return ErrnoError(errno, "read", path);
    }
    absl::StatusOr<std::string> text = ReadUpTo(file, length, path, /*non_blocking=*/false);
    if (text.ok()) fd_cache_.Offer(path, std::move(file));
    return text;
  }

  absl::StatusOr<std::string> Drain(const std::string& path, size_t length) override {
    const FileDescriptor file = Open(path, O_RDONLY | O_NONBLOCK);
    if (file.get() < 0) return ErrnoError(errno, "read", path);
    return ReadUpTo(file, length, path, /*non_blocking=*/true);
  }

  absl::Status Write(const std::string& path, std::string_view text) override {
    const FileDescriptor file = Open(path, O_WRONLY);
    if (file.get() < 0 || write(file.get(), text.data(), text.size()) < 0) {
      return ErrnoError(errno, "write", path);
    }
    return absl::OkStatus();
  }

  absl::Status MakeFolder(const std::string& path) override {
    if (mkdir((root_ + path).c_str(), S_IRWXU) != 0) return ErrnoError(errno, "make", path);
    return absl::OkStatus();
  }

  absl::Status RemoveFolder(const std::string& path) override {
    if (rmdir((root_ + path).c_str()) != 0) return ErrnoError(errno, "remove", path);
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<std::string>> List(const std::string& path) override {
    const std::unique_ptr<DIR, FolderCloser> folder(opendir((root_ + path).c_str()));
    if (!folder) return ErrnoError(errno, "list", path);
    std::vector<std::string> names;
    while (true) {
      errno = 0;
      const dirent* entry = readdir(folder.get());  // NOLINT(concurrency-mt-unsafe): own stream.
      if (entry == nullptr) break;
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
    }
    if (errno != 0) return ErrnoError(errno, "list", path);
    return names;
  }

  absl::StatusOr<std::string> ReadLink(const std::string& path) override {
    return ReadLinkAt(root_, path);
  }

  absl::Status CheckAccess(const std::string& path) override {
    if (faccessat(AT_FDCWD, (root_ + path).c_str(), R_OK | W_OK, AT_EACCESS) == 0) {
      return absl::OkStatus();
    }
    return ErrnoError(errno, "open", path);
  }

  absl::StatusOr<std::string> DeviceNumber(const std::string& path) override {
    struct stat info {};
    if (stat((root_ + path).c_str(), &info) != 0) return ErrnoError(errno, "examine", path);
    if (!S_ISCHR(info.st_mode)) return absl::NotFoundError(path + " is not a device");
    return absl::StrCat(major(info.st_rdev), ":", minor(info.st_rdev));
  }

  absl::StatusOr<std::unique_ptr<DeviceNode>> OpenNode(const std::string& path) override {
    FileDescriptor file = Open(path, O_RDONLY | O_NONBLOCK);
    if (file.get() < 0) return ErrnoError(errno, "open", path);
    return std::make_unique<PosixNode>(std::move(file), path);
  }

  absl::StatusOr<std::unique_ptr<PerfGroup>> OpenPerf(
      uint32_t type, int cpu, const std::vector<uint64_t>& configs) override {
    return native::OpenPerf(type, cpu, configs);
  }

  absl::StatusOr<std::unique_ptr<Child>> Start(const ChildSpec& spec) override {
    // A bare name that was not found on the PATH would run a file in the working directory.
    std::array<char, PATH_MAX> here{};
    if (IsRoot() && !absl::StrContains(spec.program, '/') &&
        (getcwd(here.data(), here.size()) == nullptr ||
         !OnlyRootCanChange(absl::StrCat(here.data(), "/", spec.program)))) {
      return absl::NotFoundError(absl::StrCat(
          "cannot start ", spec.program,
          ": the program is not on the PATH, or only where others can write. Give its full path"));
    }
    return StartChild(spec);
  }
  std::unique_ptr<Child> StandardInput() override { return OpenStandardInput(); }

  std::optional<std::string> FindProgram(const std::string& folder,
                                         const std::string& name) override {
    const std::string folders = absl::StrCat(folder, ":", Variable("PATH"));
    for (const std::string_view place : absl::StrSplit(folders, ':')) {
      std::string path = absl::StrCat(place, "/", name);
      if (place.starts_with('/') && access(path.c_str(), X_OK) == 0 &&
          (!IsRoot() || OnlyRootCanChange(path))) {
        return path;
      }
    }
    return std::nullopt;
  }

  std::string Variable(const std::string& name) override {
    const char* const value =
        std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): never set.
    return value == nullptr ? "" : value;
  }

  bool IsRoot() override { return geteuid() == 0; }

  bool IsMac() override { return is_mac_; }

  absl::StatusOr<ValueTree> Query(const LibraryQuery& query) override {
    const Library& library = *query.topic.library;
    if (!IsSimulated(library.name)) return AdapterOf(library).Query(query);
    const std::string path =
        absl::StrCat("/", library.name, "-answers/", query.topic.name,
                     query.subject.empty() ? "" : "/", query.subject, ".plist");
    return ReadAndParse(*this, path, ParsePlist, kLargeFileBytes);
  }

  Instant Now() override { return absl::DurationFromTimespec(Time(native::MonotonicClock())); }
  absl::Time WallTime() override { return absl::TimeFromTimespec(Time(CLOCK_REALTIME)); }
  int TicksPerSecond() override { return static_cast<int>(sysconf(_SC_CLK_TCK)); }
  int PageBytes() override { return static_cast<int>(sysconf(_SC_PAGESIZE)); }
  std::optional<int> OwnPid() override { return own_pid_; }

  absl::StatusOr<absl::Duration> CpuClock(int pid) override {
    if (!own_pid_) return absl::UnimplementedError("/proc does not show our own processes");
    const std::optional<clockid_t> clock = native::CpuClockOf(pid);
    timespec time{};
    if (!clock || clock_gettime(*clock, &time) != 0) {
      return absl::NotFoundError("no such process");
    }
    return absl::DurationFromTimespec(time);
  }

 private:
  // A root with a folder `<library>-answers` simulates that library, with a plist for each query.
  bool IsSimulated(std::string_view library) const {
    return !root_.empty() &&
           access(absl::StrCat(root_, "/", library, "-answers").c_str(), F_OK) == 0;
  }

  // One library that hangs while it loads must not hold up the others.
  LibraryAdapter& AdapterOf(const Library& library) {
    std::unique_lock lock(adapters_mutex_);
    std::pair<std::once_flag, std::unique_ptr<LibraryAdapter>>& slot = adapters_[&library];
    lock.unlock();
    std::call_once(slot.first, [&] { slot.second = library.make_adapter(FindSymbol); });
    return *slot.second;
  }

  FileDescriptor Open(const std::string& path, int flags) const {
    return FileDescriptor(open((root_ + path).c_str(), flags | O_CLOEXEC | O_NOCTTY));
  }

  static timespec Time(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return time;
  }

  std::string root_;  // Without a final slash.
  std::optional<int> own_pid_;
  bool is_mac_;
  std::mutex adapters_mutex_;
  std::map<const Library*, std::pair<std::once_flag, std::unique_ptr<LibraryAdapter>>> adapters_;
  FdCache fd_cache_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<Os>> OpenOs(const std::string& rootfs) {
  struct stat info {};
  if (stat(rootfs.c_str(), &info) != 0) return ErrnoError(errno, "open", rootfs);
  if (!S_ISDIR(info.st_mode)) return ErrnoError(ENOTDIR, "open", rootfs);
  return std::make_shared<PosixOs>(rootfs.substr(0, rootfs.find_last_not_of('/') + 1));
}

}  // namespace accelstat
