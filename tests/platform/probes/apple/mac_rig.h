// Runs the real probes and the real library adapter against fake Apple libraries.
#pragma once

#include <functional>
#include <optional>

#include "platform/probes/apple/macos/mac_backend.h"
#include "tests/support/fake_mac.h"
#include "tests/support/rig.h"

namespace accelstat {

inline constexpr int64_t kMachTicks = 24'000'000;  // Per second.

inline ValueTree::Data ClockTable(const std::vector<uint32_t>& frequencies, uint32_t scale) {
  std::string bytes;
  for (const uint32_t frequency : frequencies) {
    const uint32_t entry[] = {frequency * scale, 800};
    bytes.append(reinterpret_cast<const char*>(entry), sizeof(entry));
  }
  return {bytes};
}

// A minimal Mac on macOS 26, whose CPU draws 2 W.
class MacRig : public Rig {
 protected:
  MacRig() {
    os.mac = [this](const LibraryQuery& query) {
      if (!libraries) libraries.emplace(mac.Finder());
      return libraries->Query(query);
    };
    mac.SetText("machdep.cpu.brand_string", "Apple M1 Max");
    mac.SetText("kern.osproductversion", "26.5");
    mac.processes[1] = {.name = "launchd", .started_seconds = 1};
    mac.cpu_ticks = {{0, 0, 0, 0}};
    mac.coalition_ticks[1] = 0;
    mac.services["H11ANEIn"] = {{.type = "H11ANEIn"}};
    mac.services["AGXAccelerator"] = {{.type = "AGXAcceleratorG13X"}};
    mac.channels["Energy Model"] = {
        {"CPU Energy", "mJ"}, {"ANE0", "mJ"}, {"DRAM0", "mJ"}, {"GPU Energy", "nJ"}};
  }
  ~MacRig() override { libraries.reset(); }

  FakeMac::Channel& Channel(const std::string& name, const std::string& subject = "Energy Model") {
    for (FakeMac::Channel& channel : mac.channels.at(subject)) {
      if (channel.name == name) return channel;
    }
    throw std::out_of_range(name);
  }
  FakeMac::Entry& Gpu() { return mac.services["AGXAccelerator"][0]; }

  static FakeMac::Entry Client(uint64_t id, int pid, const std::vector<double>& seconds) {
    ValueTree::Array usage;
    for (const double time : seconds) {
      usage.emplace_back(ValueTree::Dictionary{{"accumulatedGPUTime", std::llround(time * 1e9)}});
    }
    return {.type = "AGXDeviceUserClient",
            .id = id,
            .properties = {{"IOUserClientCreator", absl::StrCat("pid ", pid, ", name")},
                           {"AppUsage", usage}}};
  }

  // Adds energy to the CPU and ANE counters and updates their timestamps.
  void Publish(int64_t cpu_millijoules, int64_t ane_millijoules, double seconds_from_now = 0) {
    Channel("CPU Energy").value += cpu_millijoules;
    Channel("ANE0").value += ane_millijoules;
    for (FakeMac::Channel& channel : mac.channels["Energy Model"]) {
      channel.updated = mac.now + std::llround(seconds_from_now * kMachTicks);
    }
  }

  // Advances both clocks and takes a sample.
  void SampleAfter(double seconds = 1) {
    mac.now += std::llround(seconds * kMachTicks);
    Sample(absl::Seconds(seconds));
  }

  // Simulates one second in which the energy counters advance.
  void SampleLive(int64_t ane_millijoules = 0) {
    Publish(2000, ane_millijoules, 1);
    SampleAfter();
  }

  FakeMac mac;
  std::optional<mac::MacBackend> libraries;
};

}  // namespace accelstat
