#include "platform/probes/apple/macos/host_calls.h"

#include <cerrno>
#include <utility>

#include "platform/probes/apple/macos/layouts.h"
#include "util/posix.h"

namespace accelstat::mac {

HostCalls::HostCalls(const SymbolFinder& finder, const Mach& mach)
    : mach_(mach),
      sysctls_(finder, kSystemPath),
      statistics_(finder, kSystemPath),
      notify_(finder, kSystemPath) {
  if (statistics_.status().ok()) host_ = statistics_.host_self();
  // The name is kOSThermalNotificationPressureLevelName in libkern/OSThermalNotification.h.
  if (int token = 0; notify_.status().ok() &&
                     notify_.watch("com.apple.system.thermalpressurelevel", &token) == 0) {
    thermal_token_ = token;
  }
}

HostCalls::~HostCalls() {
  if (thermal_token_) notify_.cancel(*thermal_token_);
}

absl::StatusOr<ValueTree> HostCalls::Sysctl(const std::string& name) const {
  if (!sysctls_.status().ok()) return sysctls_.status();
  size_t size = 512;
  std::string bytes(size, '\0');
  if (sysctls_.by_name(name.c_str(), bytes.data(), &size, nullptr, 0) != 0) {
    return ErrnoError(errno, "read the sysctl", name);
  }
  bytes.resize(size);
  return ValueTree(ValueTree::Data{std::move(bytes)});
}

absl::StatusOr<ValueTree> HostCalls::CpuTicks() const {
  if (absl::Status status = Missing(mach_, statistics_); !status.ok()) return status;
  uint32_t cpus = 0;
  uint32_t* ticks = nullptr;
  uint32_t words = 0;
  const int result = statistics_.cpus(host_, layout::kCpuLoadFlavor, &cpus, &ticks, &words);
  if (result != 0) return MachFailure("host_processor_info", result);
  ValueTree::Array all;
  for (uint32_t word = 0; all.size() < cpus && word + std::size(layout::kCpuStates) <= words;) {
    ValueTree::Dictionary cpu;
    for (const char* state : layout::kCpuStates) cpu.push_back({state, ticks[word++]});
    all.emplace_back(std::move(cpu));
  }
  statistics_.deallocate(*mach_.task_self, reinterpret_cast<uintptr_t>(ticks),
                         words * sizeof(*ticks));
  return ValueTree(std::move(all));
}

absl::StatusOr<ValueTree> HostCalls::MemoryPages() const {
  if (!statistics_.status().ok()) return statistics_.status();
  uint32_t words = layout::kVmWords;
  alignas(uint64_t) uint32_t info[layout::kVmWords] = {};
  const int result = statistics_.memory(host_, layout::kVmFlavor, info, &words);
  if (result != 0) return MachFailure("host_statistics64", result);
  if (words < layout::kVmWords)
    return absl::UnavailableError("host_statistics64 returned too little data");
  const auto at = [&](size_t offset) { return info[offset / sizeof(uint32_t)]; };
  return ValueTree(ValueTree::Dictionary{{"wired", at(layout::kVmWired)},
                                         {"purgeable", at(layout::kVmPurgeable)},
                                         {"compressor", at(layout::kVmCompressor)},
                                         {"internal", at(layout::kVmInternal)}});
}

absl::StatusOr<ValueTree> HostCalls::ThermalPressure() const {
  if (!notify_.status().ok()) return notify_.status();
  uint64_t level = 0;
  if (!thermal_token_ || notify_.state(*thermal_token_, &level) != 0) {
    return absl::NotFoundError("notifyd does not report the thermal pressure");
  }
  return ValueTree(level);
}

}  // namespace accelstat::mac
