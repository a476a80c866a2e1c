#include "platform/process/cgroup.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace accelstat {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";

// Where containers nest, the last id is the innermost.
std::string_view FindContainer(std::string_view path) {
  constexpr size_t kIdDigits = 64;
  std::string_view id;
  for (size_t start = 0; start < path.size();) {
    const size_t end = std::min(path.find_first_not_of(kHexDigits, start), path.size());
    if (end - start == kIdDigits) {
      // conmon watches a container, and is not in it.
      id = path.substr(0, start).ends_with("conmon-") ? "" : path.substr(start, kIdDigits);
    }
    start = end + 1;
  }
  return id;
}

// systemd's names have underscores for the dashes, and a static pod's UID has neither.
std::string FindPod(std::string_view path) {
  std::string uid;
  for (size_t at = path.find("pod"); at != std::string_view::npos; at = path.find("pod", at + 1)) {
    const std::string_view rest = path.substr(at + 3);
    const std::string_view word = rest.substr(0, rest.find_first_not_of("0123456789abcdef-_"));
    const auto digits =
        std::count_if(word.begin(), word.end(), [](char c) { return c != '-' && c != '_'; });
    if (digits == 32 && (word.size() == 32 || word.size() == 36)) {
      uid = absl::StrReplaceAll(word, {{"_", "-"}});
    }
  }
  return uid;
}

}  // namespace

ContainerId ParseCgroup(std::string_view text) {
  // With cgroup v1 there is a line for each controller, and not all of them are in use.
  ContainerId found;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    ContainerId here{std::string(FindContainer(line)), FindPod(line)};
    if (!here.id.empty()) return here;
    if (found.empty()) found = here;
  }
  return found;
}

}  // namespace accelstat
