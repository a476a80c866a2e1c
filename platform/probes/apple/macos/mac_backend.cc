#include "platform/probes/apple/macos/mac_backend.h"

#include "util/parse.h"

namespace accelstat::mac {

absl::StatusOr<ValueTree> MacBackend::Query(const LibraryQuery& query) {
  const auto& [topic, subject, keys] = query;
  if (topic == mac_topic::kIoReport) return report_.Sample(subject);
  if (topic == mac_topic::kServices || topic == mac_topic::kClients) return registry_.Query(query);
  if (topic == mac_topic::kSmc) return smc_.Read(subject);
  if (topic == mac_topic::kHidTemperatures) return hid_.Read();
  if (topic == mac_topic::kSysctl) return host_.Sysctl(subject);
  if (topic == mac_topic::kCpuTicks) return host_.CpuTicks();
  if (topic == mac_topic::kMemoryPages) return host_.MemoryPages();
  if (topic == mac_topic::kThermalPressure) return host_.ThermalPressure();
  if (topic == mac_topic::kCoalitions) return processes_.Coalitions();
  if (topic == mac_topic::kProcesses) return processes_.Processes();
  if (const std::optional<uint32_t> number = ParseInteger<uint32_t>(subject)) {
    const int pid = static_cast<int>(*number);
    if (topic == mac_topic::kCoalitionOf) return processes_.CoalitionOf(pid);
    if (topic == mac_topic::kUsage) return processes_.Usage(pid);
    if (topic == mac_topic::kArguments) return processes_.Arguments(pid);
    if (topic == mac_topic::kUser) return processes_.User(*number);
  }
  return absl::UnimplementedError(absl::StrCat("unknown query topic: ", topic.name));
}

}  // namespace accelstat::mac

constinit const accelstat::Library accelstat::kMacLibrary{
    "mac", [](const SymbolFinder& finder) -> std::unique_ptr<LibraryAdapter> {
      return std::make_unique<mac::MacBackend>(finder);
    }};
