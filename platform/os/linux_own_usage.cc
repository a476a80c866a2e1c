#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <ctime>
#include <string_view>
#include <vector>

#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "platform/os/own_usage.h"
#include "util/parse.h"
#include "util/posix.h"

namespace accelstat {
namespace {

std::optional<double> CountOwnDescriptors() {
  // From Linux 6.2, the folder's size is the count, which is much cheaper than a listing.
  struct stat info {};
  if (stat("/proc/self/fd", &info) == 0 && info.st_size > 0) {
    return static_cast<double>(info.st_size);
  }
  DIR* const folder = opendir("/proc/self/fd");
  if (folder == nullptr) return std::nullopt;
  double entries = 0;
  while (readdir(folder) != nullptr) ++entries;  // NOLINT(concurrency-mt-unsafe): not shared.
  closedir(folder);
  return entries - 3;  // `.`, `..` and the listing's own descriptor.
}

// Computes the `btime` of /proc/stat, which is a long file on a large machine.
double BootUnixSeconds() {
  timespec uptime{};
  clock_gettime(CLOCK_BOOTTIME, &uptime);
  return static_cast<double>(absl::ToUnixSeconds(absl::Now() - absl::DurationFromTimespec(uptime)));
}

}  // namespace

OwnUsage ReadOwnUsage() {
  OwnUsage usage{.open_descriptors = CountOwnDescriptors()};
  const FileDescriptor file(open("/proc/self/stat", O_RDONLY | O_CLOEXEC));
  std::array<char, 1024> buffer;
  const ssize_t size = read(file.get(), buffer.data(), buffer.size());
  if (size <= 0) return usage;
  // proc(5) numbers the fields from 1. The second is the name, in parentheses.
  const std::string_view text(buffer.data(), size);
  const std::vector<std::string_view> rest = absl::StrSplit(text.substr(text.rfind(')') + 1), ' ');
  const auto field = [&](size_t number) {
    return number - 2 < rest.size() ? ParseInteger(rest[number - 2]) : std::nullopt;
  };
  if (const std::optional<uint64_t> ticks = field(22)) {
    usage.start_unix_seconds =
        BootUnixSeconds() + static_cast<double>(*ticks) / static_cast<double>(sysconf(_SC_CLK_TCK));
  }
  if (const std::optional<uint64_t> bytes = field(23)) {
    usage.virtual_bytes = static_cast<double>(*bytes);
  }
  if (const std::optional<uint64_t> pages = field(24)) {
    usage.resident_bytes = static_cast<double>(*pages * sysconf(_SC_PAGESIZE));
  }
  return usage;
}

}  // namespace accelstat
