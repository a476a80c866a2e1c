// Reads machine-wide statistics from libSystem.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "platform/probes/apple/macos/mach.h"
#include "util/value_tree.h"

namespace accelstat::mac {

// Each function implements the mac_topic of the same name. Thread-safe.
class HostCalls {
 public:
  HostCalls(const SymbolFinder& finder, const Mach& mach);
  HostCalls(const HostCalls&) = delete;
  HostCalls& operator=(const HostCalls&) = delete;
  ~HostCalls();

  absl::StatusOr<ValueTree> Sysctl(const std::string& name) const;
  absl::StatusOr<ValueTree> CpuTicks() const;
  absl::StatusOr<ValueTree> MemoryPages() const;
  absl::StatusOr<ValueTree> ThermalPressure() const;

 private:
  struct Sysctls : Symbols {
    using Symbols::Symbols;
    int (*by_name)(const char*, void*, size_t*, void*, size_t) = Find("sysctlbyname");
  };
  struct Statistics : Symbols {
    using Symbols::Symbols;
    uint32_t (*host_self)() = Find("mach_host_self");
    int (*cpus)(uint32_t, int, uint32_t*, uint32_t**, uint32_t*) = Find("host_processor_info");
    int (*deallocate)(uint32_t, uintptr_t, uintptr_t) = Find("vm_deallocate");
    int (*memory)(uint32_t, int, void*, uint32_t*) = Find("host_statistics64");
  };
  struct Notify : Symbols {
    using Symbols::Symbols;
    uint32_t (*watch)(const char*, int*) = Find("notify_register_check");
    uint32_t (*state)(int, uint64_t*) = Find("notify_get_state");
    uint32_t (*cancel)(int) = Find("notify_cancel");
  };

  const Mach& mach_;
  const Sysctls sysctls_;
  const Statistics statistics_;
  const Notify notify_;
  uint32_t host_ = 0;  // Cached, because each mach_host_self() call adds a port right.
  std::optional<int> thermal_token_;
};

}  // namespace accelstat::mac
