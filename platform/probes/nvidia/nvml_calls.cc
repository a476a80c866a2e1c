#include "platform/probes/nvidia/nvml_calls.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"
#include "platform/probes/nvidia/queries.h"
#include "util/parse.h"

namespace accelstat::nvml {
namespace {

using Array = ValueTree::Array;
using Dictionary = ValueTree::Dictionary;

// Bounds on counts that the library gives, far above any real one.
constexpr uint32_t kMaxListed = 1U << 16U;
constexpr uint32_t kMaxParts = 64;

// Calls `fill(count, items)` with more room each time, since a list can grow between two calls.
template <typename Item, typename Fill>
Result FillList(std::vector<Item>& items, Fill fill) {
  Result result;
  uint32_t room = 128;
  for (int attempt = 0; attempt < 4; ++attempt) {
    items.assign(room, Item{});
    uint32_t count = room;
    result = fill(&count, items.data());
    items.resize(result.ok() ? std::min(count, room) : 0);
    if (result.code != kInsufficientSize) break;
    room = 2 * std::min(std::max(count, room), kMaxListed);
  }
  return result;
}

template <typename Number>
ValueTree OneNumber(const Function<Return(Device, Number*)>& function, Device device) {
  Number number = 0;
  const Result result = function(device, &number);
  return result.OrError(number);
}

ValueTree Identity(const Functions& nvml, Device device) {
  std::array<char, kNameBytes + 1> name{};
  const Result result = nvml.nvmlDeviceGetName(device, name.data(), kNameBytes);
  Dictionary identity = {{"name", name.data()}};
  uint32_t minor = 0;
  if (nvml.nvmlDeviceGetMinorNumber(device, &minor).ok()) identity.push_back({"minor", minor});
  return result.OrError(identity);
}

ValueTree MigMode(const Functions& nvml, Device device) {
  uint32_t current = 0;
  uint32_t pending = 0;
  const Result result = nvml.nvmlDeviceGetMigMode(device, &current, &pending);
  return result.OrError(current);
}

ValueTree GpuUtilization(const Functions& nvml, Device device) {
  Utilization utilization{};
  const Result result = nvml.nvmlDeviceGetUtilizationRates(device, &utilization);
  return result.OrError(utilization.gpu);
}

ValueTree VideoUtilization(const Function<Return(Device, uint32_t*, uint32_t*)>& function,
                           Device device) {
  uint32_t percent = 0;
  uint32_t period = 0;
  const Result result = function(device, &percent, &period);
  return result.OrError(percent);
}

ValueTree LoadSamples(const Functions& nvml, Device device, uint64_t since) {
  std::vector<Sample> samples;
  uint32_t type = 0;
  const Result result = FillList(samples, [&](uint32_t* count, Sample* items) {
    return nvml.nvmlDeviceGetSamples(device, kGpuUtilizationSamples, since, &type, count, items);
  });
  if (type != kUnsignedIntValue) samples.clear();
  Array list;
  for (const Sample& sample : samples) {
    list.emplace_back(Dictionary{{"time", sample.microseconds}, {"gpu", sample.value.narrow}});
  }
  return result.OrError(list);
}

ValueTree ProcessSamples(const Functions& nvml, Device device, uint64_t since) {
  std::vector<ProcessSample> samples;
  const Result result = FillList(samples, [&](uint32_t* count, ProcessSample* items) {
    return nvml.nvmlDeviceGetProcessUtilization(device, items, count, since);
  });
  Array list;
  for (const ProcessSample& sample : samples) {
    list.emplace_back(Dictionary{{"pid", sample.pid},
                                 {"time", sample.microseconds},
                                 {"gpu", sample.sm},
                                 {"enc", sample.encoder},
                                 {"dec", sample.decoder}});
  }
  return result.OrError(list);
}

// Under MIG, the whole GPU's lists need privilege, and those of its instances do not.
ValueTree Processes(const Functions& nvml, Device device) {
  std::vector<Device> parts;
  if (const Result result = ListParts(nvml, device, parts); !result.ok()) return result.Error();
  const auto* const compute = &nvml.nvmlDeviceGetComputeRunningProcesses_v2;
  const auto* const mps = &nvml.nvmlDeviceGetMPSComputeRunningProcesses_v2;
  Array list;
  for (const Device part : parts) {
    for (const auto* function : {compute, &nvml.nvmlDeviceGetGraphicsRunningProcesses_v2, mps}) {
      std::vector<ProcessInfo> processes;
      const Result result = FillList(processes, [&](uint32_t* count, ProcessInfo* items) {
        return (*function)(part, count, items);
      });
      // A GPU that cannot do graphics or MPS has no such processes.
      const bool lacks_kind = result.code == kNotSupported || result.code == kFunctionNotFound;
      if (!result.ok() && (function == compute || !lacks_kind)) return result.Error();
      for (const ProcessInfo& process : processes) {
        list.emplace_back(
            Dictionary{{"pid", process.pid}, {"bytes", process.bytes}, {"mps", function == mps}});
      }
    }
  }
  return list;
}

// Version 1 counts the driver's reserved memory as used, as nvidia-smi of that time did.
ValueTree MemoryUse(const Functions& nvml, Device device) {
  MemoryV2 memory;
  Result result = nvml.nvmlDeviceGetMemoryInfo_v2(device, &memory);
  if (result.code != kFunctionNotFound) {
    return result.OrError(Dictionary{{"used", memory.used}, {"total", memory.total}});
  }
  MemoryV1 old{};
  result = nvml.nvmlDeviceGetMemoryInfo(device, &old);
  return result.OrError(Dictionary{{"used", old.used}, {"total", old.total}});
}

ValueTree ClockSpeeds(const Functions& nvml, Device device) {
  constexpr std::pair<const char*, ClockType> kTypes[] = {{"graphics", kGraphicsClock},
                                                          {"sm", kSmClock},
                                                          {"memory", kMemoryClock},
                                                          {"video", kVideoClock}};
  Dictionary clocks;
  Result result;
  for (const auto& [name, type] : kTypes) {
    uint32_t megahertz = 0;
    result = nvml.nvmlDeviceGetClockInfo(device, type, &megahertz);
    if (!result.ok()) continue;
    Dictionary clock = {{"now", megahertz}};
    if (nvml.nvmlDeviceGetMaxClockInfo(device, type, &megahertz).ok()) {
      clock.push_back({"max", megahertz});
    }
    clocks.push_back({name, clock});
  }
  return clocks.empty() ? result.Error() : clocks;
}

ValueTree ThrottleReasons(const Functions& nvml, Device device) {
  uint64_t reasons = 0;
  const Result result = nvml.nvmlDeviceGetCurrentClocksEventReasons(device, &reasons);
  if (result.code != kFunctionNotFound) return result.OrError(reasons);
  return OneNumber(nvml.nvmlDeviceGetCurrentClocksThrottleReasons, device);
}

ValueTree Temperatures(const Functions& nvml, Device device) {
  Dictionary sensors;
  Temperature temperature;
  Result result = nvml.nvmlDeviceGetTemperatureV(device, &temperature);
  if (result.ok()) sensors.push_back({"gpu", temperature.celsius});
  if (result.code == kFunctionNotFound) {
    uint32_t celsius = 0;
    result = nvml.nvmlDeviceGetTemperature(device, kGpuSensor, &celsius);
    if (result.ok()) sensors.push_back({"gpu", celsius});
  }
  FieldValue field{.field = kMemoryTemperatureField};
  if (nvml.nvmlDeviceGetFieldValues(device, 1, &field).ok() && field.result == kSuccess &&
      field.type == kUnsignedIntValue) {
    sensors.push_back({"memory", field.value.narrow});
  }
  return sensors.empty() ? result.Error() : sensors;
}

ValueTree FanSpeeds(const Functions& nvml, Device device) {
  uint32_t count = 0;
  Result result = nvml.nvmlDeviceGetNumFans(device, &count);
  Array fans;
  for (uint32_t index = 0; result.ok() && index < std::min(count, kMaxParts); ++index) {
    uint32_t percent = 0;
    result = nvml.nvmlDeviceGetFanSpeed_v2(device, index, &percent);
    Dictionary fan = {{"percent", percent}};
    FanSpeed speed{.fan = index};
    if (nvml.nvmlDeviceGetFanSpeedRPM(device, &speed).ok()) fan.push_back({"rpm", speed.rpm});
    fans.emplace_back(fan);
  }
  return result.OrError(fans);
}

ValueTree EccErrors(const Functions& nvml, Device device) {
  uint64_t corrected = 0;
  uint64_t uncorrected = 0;
  Result result =
      nvml.nvmlDeviceGetTotalEccErrors(device, kCorrected, kSinceDriverLoad, &corrected);
  if (result.ok()) {
    result = nvml.nvmlDeviceGetTotalEccErrors(device, kUncorrected, kSinceDriverLoad, &uncorrected);
  }
  return result.OrError(Dictionary{{"corrected", corrected}, {"uncorrected", uncorrected}});
}

}  // namespace

ValueTree ListDevices(const Functions& nvml) {
  uint32_t count = 0;
  const Result result = nvml.nvmlDeviceGetCount_v2(&count);
  Array bus_ids;
  for (uint32_t index = 0; index < std::min(count, kMaxParts); ++index) {
    Device device = nullptr;
    PciInfo pci{};
    if (nvml.nvmlDeviceGetHandleByIndex_v2(index, &device).ok() &&
        nvml.nvmlDeviceGetPciInfo_v3(device, &pci).ok()) {
      // NVML's own text has eight digits of domain, and capitals.
      bus_ids.emplace_back(absl::StrFormat("%04x:%02x:%02x.0", pci.domain, pci.bus, pci.device));
    }
  }
  return result.OrError(bus_ids);
}

Result ListParts(const Functions& nvml, Device device, std::vector<Device>& parts) {
  if (MigMode(nvml, device).count() != kMigEnabled) {
    parts = {device};
    return {};
  }
  uint32_t count = 0;
  const Result result = nvml.nvmlDeviceGetMaxMigDeviceCount(device, &count);
  for (uint32_t index = 0; index < std::min(count, kMaxParts); ++index) {
    Device part = nullptr;
    const Result found = nvml.nvmlDeviceGetMigDeviceHandleByIndex(device, index, &part);
    if (found.code == kNotFound) continue;
    if (!found.ok()) return found;
    parts.push_back(part);
  }
  return result;
}

std::optional<ValueTree> AnswerForDevice(const Functions& nvml, Device device,
                                         const LibraryQuery& query) {
  const LibraryTopic& topic = query.topic;
  const uint64_t since = query.keys.empty() ? 0 : ParseInteger(query.keys[0]).value_or(0);
  if (topic == kIdentity) return Identity(nvml, device);
  if (topic == kMig) return MigMode(nvml, device);
  if (topic == kUtilization) return GpuUtilization(nvml, device);
  if (topic == kEncoder) return VideoUtilization(nvml.nvmlDeviceGetEncoderUtilization, device);
  if (topic == kDecoder) return VideoUtilization(nvml.nvmlDeviceGetDecoderUtilization, device);
  if (topic == kLoadSamples) return LoadSamples(nvml, device, since);
  if (topic == kProcessSamples) return ProcessSamples(nvml, device, since);
  if (topic == kProcesses) return Processes(nvml, device);
  if (topic == kMemory) return MemoryUse(nvml, device);
  if (topic == kEnergy) return OneNumber(nvml.nvmlDeviceGetTotalEnergyConsumption, device);
  if (topic == kPower) return OneNumber(nvml.nvmlDeviceGetPowerUsage, device);
  if (topic == kPowerLimit) return OneNumber(nvml.nvmlDeviceGetEnforcedPowerLimit, device);
  if (topic == kClocks) return ClockSpeeds(nvml, device);
  if (topic == kThrottling) return ThrottleReasons(nvml, device);
  if (topic == kTemperatures) return Temperatures(nvml, device);
  if (topic == kFans) return FanSpeeds(nvml, device);
  if (topic == kEcc) return EccErrors(nvml, device);
  return std::nullopt;
}

}  // namespace accelstat::nvml
