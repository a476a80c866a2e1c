// A snapshot for the tests of outputs.
#pragma once

#include "metrics/snapshot.h"

namespace accelstat {

// A discrete GPU with a process on two engines, an NPU that knows only when it is awake, and a
// process that holds nothing.
inline Snapshot Example() {
  constexpr uint64_t kGib = uint64_t{1} << 30U;
  const Device gpu{
      .name = "gpu0",
      .model = "Arc A770",
      .utilization_ratio = 0.75,
      .engines = {{{"render"}, Basis::kClients, 0, 0.125}, {{"compute"}, Basis::kClients, 0, 0.75}},
      .memory = {{Location::kDevice, Basis::kMeasured, 6 * kGib, 16 * kGib}},
      .power_watts = 120,
      .clocks = {{"gt0", 2.4e9}},
      .temperatures_celsius = {{"pkg", 61}}};
  const Device npu{.name = "npu0", .driver = "intel_vpu", .awake = {{"", 0, 0.43}}};
  const DeviceUse use{
      "gpu0",
      true,
      {{{"render"}, 0, 0.125}, {{"compute"}, 0, 0.75}},
      {{"local0", Location::kDevice, 5 * kGib}, {"system0", Location::kSystem, kGib}}};
  return {.time = absl::UnixEpoch(),
          .host = Host{.cpus = 8,
                       .cpu_busy_ratio = 0.25,
                       .memory_total_bytes = 32 * kGib,
                       .memory_available_bytes = 24 * kGib},
          .devices = {gpu, npu},
          .processes = {{.pid = 7, .who = {"ollama"}, .user = "root", .cpu_ratio = 4},
                        {.pid = 42,
                         .who = {"python3", "ml", "llm-0", "main"},
                         .script = "chat.py",
                         .user = "user",
                         .cpu_ratio = 0.5,
                         .devices = {use}}}};
}

}  // namespace accelstat
