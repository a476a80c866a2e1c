#include <libproc.h>
#include <unistd.h>

#include <vector>

#include "platform/os/own_usage.h"

namespace accelstat {

OwnUsage ReadOwnUsage() {
  OwnUsage usage;
  proc_taskallinfo info{};
  constexpr int kInfoBytes = sizeof info;
  if (proc_pidinfo(getpid(), PROC_PIDTASKALLINFO, 0, &info, kInfoBytes) != kInfoBytes) return usage;
  usage.start_unix_seconds = static_cast<double>(info.pbsd.pbi_start_tvsec) +
                             static_cast<double>(info.pbsd.pbi_start_tvusec) / 1e6;
  usage.resident_bytes = static_cast<double>(info.ptinfo.pti_resident_size);
  usage.virtual_bytes = static_cast<double>(info.ptinfo.pti_virtual_size);
  // pbi_nfiles is the size of the descriptor table, so only a listing gives the count.
  std::vector<proc_fdinfo> descriptors(info.pbsd.pbi_nfiles);
  const int bytes = proc_pidinfo(getpid(), PROC_PIDLISTFDS, 0, descriptors.data(),
                                 static_cast<int>(descriptors.size() * sizeof(proc_fdinfo)));
  if (bytes > 0) usage.open_descriptors = static_cast<double>(bytes) / sizeof(proc_fdinfo);
  return usage;
}

}  // namespace accelstat
