// Reads processes and coalitions (the kernel's per-app process groups) from libSystem.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "platform/probes/apple/macos/mach.h"
#include "util/value_tree.h"

namespace accelstat::mac {

// Each public function implements the mac_topic of the same name. Thread-safe.
class ProcessCalls {
 public:
  ProcessCalls(const SymbolFinder& finder, const Mach& mach)
      : mach_(mach), public_(finder, kSystemPath), private_(finder, kSystemPath) {}

  absl::StatusOr<ValueTree> Processes() const;
  absl::StatusOr<ValueTree> Arguments(int pid) const;
  absl::StatusOr<ValueTree> Usage(int pid) const;
  absl::StatusOr<ValueTree> User(uint32_t uid) const;
  absl::StatusOr<ValueTree> CoalitionOf(int pid) const;
  absl::StatusOr<ValueTree> Coalitions() const;

 private:
  struct Public : Symbols {
    using Symbols::Symbols;
    int (*sysctl)(int*, uint32_t, void*, size_t*, void*, size_t) = Find("sysctl");
    int (*usage)(int pid, int flavor, void*) = Find("proc_pid_rusage");
    int (*info)(int pid, int flavor, uint64_t, void*, int) = Find("proc_pidinfo");
    int (*user)(uint32_t, void*, char*, size_t, void**) = Find("getpwuid_r");
  };
  struct Private : Symbols {
    using Symbols::Symbols;
    int (*list)(int flavor, int type, void*, int) = Find("proc_listcoalitions");
    int (*usage)(uint64_t, void*, size_t) = Find("coalition_info_resource_usage");
  };

  absl::StatusOr<std::string> ReadSysctl(std::vector<int> name, const std::string& what) const;

  const Mach& mach_;
  const Public public_;
  const Private private_;
};

}  // namespace accelstat::mac
