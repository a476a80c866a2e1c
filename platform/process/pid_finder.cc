#include "platform/process/pid_finder.h"

#include <algorithm>
#include <utility>

#include "platform/os/files.h"

namespace accelstat {
namespace {

// Beyond this many new ids, a listing of a few hundred processes is cheaper.
constexpr int kMaxTries = 512;

std::optional<int> ReadLastId(Os& os) {
  if (!os.OwnPid()) return std::nullopt;
  const std::string text = ReadWord(os, "/proc/loadavg").value_or("");
  const std::optional<int> id = ParseInteger<int>(text.substr(text.rfind(' ') + 1));
  return id > 0 ? id : std::nullopt;  // Sandboxes such as gVisor always say 0.
}

// Returns false if no process has that id. Threads take ids too, but only a process has a CPU clock
// under its id (pid_for_clock() in kernel/time/posix-cpu-timers.c). A clock costs far less to read
// than a file in /proc.
bool TryId(Os& os, int id, std::vector<int>& pids) {
  if (!os.CpuClock(id).ok()) return false;
  pids.push_back(id);
  return true;
}

}  // namespace

absl::StatusOr<FoundPids> PidFinder::Find(Os& os, bool want_all) {
  const std::optional<int> from = std::exchange(last_id_, ReadLastId(os));
  const std::vector<int> missed = std::exchange(missed_, {});
  FoundPids found;
  if (!want_all && from && last_id_ >= from && *last_id_ - *from <= kMaxTries) {
    for (const int id : missed) TryId(os, id, found.pids);
    for (int id = *from; id < *last_id_; ++id) {
      if (!TryId(os, id + 1, found.pids)) missed_.push_back(id + 1);
    }
    return found;
  }

  const absl::StatusOr<std::vector<std::string>> names = os.List("/proc");
  if (!names.ok()) {
    last_id_.reset();
    return names.status();
  }
  found.complete = true;
  for (const std::string& name : *names) {
    const std::optional<int> pid = ParseInteger<int>(name);
    if (pid > 0) found.pids.push_back(*pid);
  }
  std::sort(found.pids.begin(), found.pids.end());
  if (last_id_ && !std::binary_search(found.pids.begin(), found.pids.end(), *last_id_)) {
    missed_.push_back(*last_id_);
  }
  return found;
}

}  // namespace accelstat
