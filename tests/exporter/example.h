// An example snapshot for the tests of the output formats.
#pragma once

#include "metrics/snapshot.h"

namespace accelstat {

// Returns a discrete GPU with a process on two engines, an NPU that reports only awake time, and a
// process without a device.
inline Snapshot Example() {
  constexpr uint64_t kGib = uint64_t{1} << 30U;
  Device gpu{
      .name = "gpu0",
      .model = "Arc A770",
      .utilization_ratio = 0.75,
      .engines = {{{"render"}, Basis::kClients, 0, 0.125}, {{"compute"}, Basis::kClients, 0, 0.75}},
      .memory = {{Location::kDevice, Basis::kMeasured, 6 * kGib, 16 * kGib}},
      .power_watts = 120,
      .clocks = {{"gt0", 2.4e9}}};
  gpu.temperatures_celsius = {{"pkg", 61}};
  const Device npu{.name = "npu0", .driver = "intel_vpu", .awake = {{"", 0, 0.43}}};
  const DeviceUse use{
      "gpu0",
      true,
      {{{"render"}, 0, 0.125}, {{"compute"}, 0, 0.75}},
      {{"local0", Location::kDevice, 5 * kGib}, {"system0", Location::kSystem, kGib}}};
  Host host{.cpu_busy_ratio = 0.25};
  host.cpus = 8;
  host.memory_total_bytes = 32 * kGib;
  host.memory_available_bytes = 24 * kGib;
  return {.time = absl::UnixEpoch(),
          .host = host,
          .devices = {gpu, npu},
          .processes = {{.pid = 7, .labels = {"ollama"}, .user = "root", .cpu_ratio = 4},
                        {.pid = 42,
                         .labels = {"python3", "ml", "llm-0", "main"},
                         .script = "chat.py",
                         .user = "user",
                         .cpu_ratio = 0.5,
                         .devices = {use}}}};
}

}  // namespace accelstat
