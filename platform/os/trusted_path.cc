#include "platform/os/trusted_path.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

namespace accelstat {

// Resolves one component at a time, since a link may pass through folders that are not above its
// target.
bool OnlyRootCanChange(const std::string& path) {
  constexpr int kMaxLinks = 40;
  std::string checked;
  std::string rest = path;
  for (int links = 0; !rest.empty();) {
    const size_t end = std::min(rest.find('/'), rest.size());
    const std::string next = checked + "/" + rest.substr(0, end);
    rest.erase(0, end + 1);
    struct stat info {};
    if (lstat(next.c_str(), &info) != 0) return false;
    if (!S_ISLNK(info.st_mode)) {
      const bool others_write =
          (info.st_mode & S_IWOTH) != 0 || ((info.st_mode & S_IWGRP) != 0 && info.st_gid != 0);
      if (info.st_uid != 0 || others_write) return false;
      checked = next;
      continue;
    }
    std::array<char, PATH_MAX> target{};
    if (++links > kMaxLinks || readlink(next.c_str(), target.data(), target.size() - 1) <= 0)
      return false;
    if (target[0] == '/') checked.clear();
    rest.insert(0, std::string(target.data()) + (rest.empty() ? "" : "/"));
  }
  return true;
}

}  // namespace accelstat
