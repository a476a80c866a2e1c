#include "platform/os/fd_cache.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "absl/strings/strip.h"
#include "platform/os/native.h"

namespace accelstat {
namespace {

constexpr std::chrono::seconds kUnusedAfter(5);

// The kernel regenerates these files at each read from offset 0. Others, such as Neuron's and those
// in debugfs, may fix their contents or take a lock when they are opened.
constexpr std::string_view kCachedPrefixes[] = {"/proc/stat",          "/proc/meminfo",
                                                "/proc/loadavg",       "/proc/pressure/",
                                                "/sys/class/drm/",     "/sys/class/accel/",
                                                "/sys/class/hwmon/",   "/sys/class/powercap/",
                                                "/sys/class/thermal/", "/sys/devices/system/cpu/",
                                                "/sys/module/"};

// Leaves enough descriptors for connections and other reads.
size_t MaxCachedFiles() {
  rlimit limit{};
  return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? std::min<rlim_t>(limit.rlim_cur / 3, 400) : 0;
}

bool MayBeCached(std::string_view path) {
  if (std::any_of(std::begin(kCachedPrefixes), std::end(kCachedPrefixes),
                  [&](std::string_view prefix) { return path.starts_with(prefix); })) {
    return true;
  }
  if (!absl::ConsumePrefix(&path, "/proc/")) return false;
  path.remove_prefix(std::min(path.find_first_not_of("0123456789"), path.size()));
  return path == "/stat" || path.starts_with("/fdinfo/");
}

}  // namespace

std::optional<std::string> FdCache::Read(const std::string& path, size_t offset, size_t length) {
  std::unique_lock lock(mutex_);
  const auto found = files_.find(path);
  if (found == files_.end()) return std::nullopt;
  const std::shared_ptr<File> file = found->second;
  file->used = true;
  lock.unlock();

  struct stat info {};
  const int descriptor = file->descriptor.get();
  bool good = !file->may_be_replaced || (fstat(descriptor, &info) == 0 && info.st_nlink > 0);
  std::string text;
  std::array<char, 8192> chunk;
  while (good) {
    const size_t wanted = std::min(chunk.size(), length - text.size());
    const ssize_t size =
        pread(descriptor, chunk.data(), wanted, static_cast<off_t>(offset + text.size()));
    good = size >= 0;
    if (good) text.append(chunk.data(), size);
    if (good && (static_cast<size_t>(size) < wanted || text.size() == length)) return text;
  }
  lock.lock();
  files_.erase(path);
  return std::nullopt;
}

// Admits a file only when it is offered again. Most processes' files are read once, and would fill
// the cache.
bool FdCache::Admits(const std::string& path) {
  const size_t hash = std::hash<std::string>()(path);
  const std::lock_guard lock(mutex_);
  return std::exchange(offered_[hash % offered_.size()], hash) == hash &&
         files_.size() < MaxCachedFiles();
}

void FdCache::Offer(const std::string& path, FileDescriptor file) {
  struct stat info {};
  if (!MayBeCached(path) || !Admits(path) || fstat(file.get(), &info) != 0 ||
      !S_ISREG(info.st_mode)) {
    return;
  }
  const bool may_be_replaced = !native::IsKernelFile(file.get());
  const std::lock_guard lock(mutex_);
  files_[path] = std::make_shared<File>(File{std::move(file), may_be_replaced});
}

void FdCache::CloseUnused() {
  const auto now = std::chrono::steady_clock::now();
  const std::lock_guard lock(mutex_);
  if (now - last_closed_ < kUnusedAfter) return;
  last_closed_ = now;
  std::erase_if(files_,
                [](const auto& entry) { return !std::exchange(entry.second->used, false); });
}

}  // namespace accelstat
