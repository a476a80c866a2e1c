// Stands in for NVIDIA's libnvidia-ml.so.1. It follows the comments in nvml.h, and has never been
// compared with the real library. A line's key is the name of its function, and a function without
// a line is not supported. The keys FUNCTION.error, FUNCTION.hangs and `error` inject faults.
//
// For the simulator, the file `open` exists while the library holds the driver, and `calls` grows
// by a byte with each call for a GPU. Misuse that crashes the real library aborts here.
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "platform/probes/nvidia/nvml_api.h"
#include "tests/nvml/state.h"

namespace accelstat::nvml {

struct DeviceState {
  std::array<char, 24> name;
};

struct EventSetState {
  Device device;
  uint32_t taken;  // Of the GPU's XIDs.
};

struct GpmSampleState {
  double seconds;
  std::array<double, 4> totals;  // In the order of kGpmIds.
};

namespace {

constexpr uint32_t kMaxGpus = 8;
constexpr uint32_t kMaxInstances = 7;
constexpr uint32_t kRingLength = 72;
constexpr std::array<uint32_t, 4> kGpmIds = {kGpmBusy, kGpmSms, kGpmTensor, kGpmDram};

std::array<std::array<DeviceState, 1 + kMaxInstances>, kMaxGpus> handles;
std::atomic<bool> initialised;
std::atomic<int> live_gpm_samples;
std::atomic<uint32_t> refused_lists;

void Append(const char* name, const char* byte) {
  const int file =
      open(PathBesideLibrary(name).data(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (file >= 0 && write(file, byte, 1) != 1) std::abort();
  if (file >= 0) close(file);
}

Return Fault(const char* subject, const char* function) {
  while (Line(subject, function, ".hangs").exists()) usleep(20'000);
  const auto error = Line(subject, function, ".error").Next<uint32_t>();
  return static_cast<Return>(error != 0 ? error : Line(subject, "error").Next<uint32_t>());
}

// Carries out a call for a GPU. `answer` gets the line with `key`.
template <typename Answer>
Return Call(Device device, const char* function, const char* key, Answer answer) {
  if (!initialised) return kUninitialized;
  Append("calls", ".");
  if (const Return fault = Fault(device->name.data(), function); fault != kSuccess) return fault;
  Line line(device->name.data(), key);
  return line.exists() ? answer(line) : kNotSupported;
}

// Fills each of `out` with the next number of the function's line.
template <typename... Integers>
Return Numbers(Device device, const char* function, Integers*... out) {
  return Call(device, function, function, [&](Line& line) {
    ((*out = line.Next<Integers>()), ...);
    return kSuccess;
  });
}

template <typename Integer>
Return NumberAt(Device device, const char* function, uint32_t index, Integer* out) {
  return Call(device, function, function, [&](Line& line) {
    for (uint32_t i = 0; i < index; ++i) line.Real();
    if (!line.has_more()) return kInvalidArgument;
    *out = line.Next<Integer>();
    return kSuccess;
  });
}

// The line holds pairs of pid and bytes. FUNCTION.lengths makes the list grow between the calls of
// one attempt, with entries for processes that have exited since.
Return ListProcesses(Device device, const char* function, uint32_t* count, ProcessInfo* out) {
  return Call(device, function, function, [&](Line& line) {
    Line lengths(device->name.data(), function, ".lengths");
    for (uint32_t i = 0; i < refused_lists; ++i) lengths.Real();
    uint32_t length = lengths.Next<uint32_t>();
    for (uint32_t i = 0; i < std::min(length, *count); ++i) out[i] = {4'000'000 + i, 1, ~0U, ~0U};
    for (; line.has_more(); ++length) {
      const ProcessInfo process{line.Next<uint32_t>(), line.Next<uint64_t>(), ~0U, ~0U};
      if (length < *count) out[length] = process;
    }
    const bool fits = length <= *count;
    *count = length;
    if (lengths.exists()) refused_lists = !fits && lengths.has_more() ? refused_lists + 1 : 0;
    return fits ? kSuccess : kInsufficientSize;
  });
}

// One entry of the driver's ring, which names one process for each engine.
struct RingEntry {
  uint64_t microseconds;
  std::array<uint32_t, 3> percent;  // SM, encoder and decoder.
  std::array<uint32_t, 3> pid;
};

struct Ring {
  Ring(Line& line, uint64_t since) {
    while (line.has_more() && length < kRingLength) {
      RingEntry& entry = entries[length];
      entry.microseconds = line.Next<uint64_t>();
      for (size_t i = 0; i < entry.pid.size(); ++i) {
        entry.percent[i] = line.Next<uint32_t>();
        entry.pid[i] = line.Next<uint32_t>();
      }
      if (entry.microseconds > since) ++length;
    }
  }

  uint32_t MeanOf(uint32_t pid, size_t engine) const {
    double sum = 0;
    for (uint32_t i = 0; i < length; ++i) {
      if (entries[i].pid[engine] == pid) sum += entries[i].percent[engine];
    }
    return static_cast<uint32_t>(std::lround(sum / length));
  }

  std::array<RingEntry, kRingLength> entries{};
  uint32_t length = 0;
};

Return TakeGpmSample(Device device, const char* function, const char* key, GpmSample sample) {
  return Call(device, function, key, [&](Line& line) {
    sample->seconds = line.Real();
    for (double& total : sample->totals) total = line.Real();
    return kSuccess;
  });
}

Device HandleOf(uint32_t gpu) { return handles[gpu].data(); }

}  // namespace

extern "C" {

// These declarations make a definition with another signature an error.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are a name and a parameter list.
#define DECLARE(name, parameters) __attribute__((visibility("default"))) Return name parameters;
ACCELSTAT_NVML_FUNCTIONS(DECLARE)

Return nvmlInit_v2() {
  // The real library starts a thread, which is what crashes a static binary.
  pthread_t thread{};
  const auto nothing = [](void*) -> void* { return nullptr; };
  if (pthread_create(&thread, nullptr, nothing, nullptr) == 0) pthread_join(thread, nullptr);
  Append("inits", ".");
  if (const Return fault = Fault("nvml", __func__); fault != kSuccess) return fault;
  for (uint32_t gpu = 0; gpu < kMaxGpus; ++gpu) {
    auto& own = handles[gpu];
    std::snprintf(own[0].name.data(), own[0].name.size(), "%u", gpu);
    for (uint32_t i = 0; i < kMaxInstances; ++i) {
      std::snprintf(own[i + 1].name.data(), own[i + 1].name.size(), "%u/%u", gpu, i);
    }
  }
  Append("open", ".");
  initialised = true;
  return kSuccess;
}

Return nvmlShutdown() {
  if (live_gpm_samples != 0) std::abort();
  unlink(PathBesideLibrary("open").data());
  return initialised.exchange(false) ? kSuccess : kUninitialized;
}

Return nvmlDeviceGetCount_v2(uint32_t* count) {
  *count = Line("nvml", "count").Next<uint32_t>();
  return initialised ? kSuccess : kUninitialized;
}

Return nvmlDeviceGetHandleByIndex_v2(uint32_t index, Device* device) {
  if (index >= Line("nvml", "count").Next<uint32_t>()) return kInvalidArgument;
  *device = HandleOf(index);
  return Fault((*device)->name.data(), __func__);
}

Return nvmlDeviceGetHandleByPciBusId_v2(const char* bus_id, Device* device) {
  Line index("nvml", bus_id);
  if (!index.exists()) return kNotFound;
  *device = HandleOf(index.Next<uint32_t>());
  return Fault((*device)->name.data(), __func__);
}

Return nvmlDeviceGetPciInfo_v3(Device device, PciInfo* pci) {
  const Return result = Numbers(device, __func__, &pci->domain, &pci->bus, &pci->device);
  std::snprintf(pci->bus_id, sizeof(pci->bus_id), "%08X:%02X:%02X.0", pci->domain, pci->bus,
                pci->device);
  return result;
}

Return nvmlDeviceGetName(Device device, char* name, uint32_t size) {
  return Call(device, __func__, __func__, [&](Line& line) {
    const bool fits = std::snprintf(name, size, "%s", line.text()) < static_cast<int>(size);
    return fits ? kSuccess : kInsufficientSize;
  });
}

Return nvmlDeviceGetMinorNumber(Device device, uint32_t* number) {
  return Numbers(device, __func__, number);
}

Return nvmlDeviceGetUtilizationRates(Device device, Utilization* out) {
  return Numbers(device, __func__, &out->gpu, &out->memory);
}

Return nvmlDeviceGetSamples(Device device, uint32_t type, uint64_t since, uint32_t* value_type,
                            uint32_t* count, Sample* out) {
  if (type != kGpuUtilizationSamples) return kNotSupported;
  return Call(device, __func__, "ring", [&](Line& line) {
    const Ring ring(line, since);
    *value_type = kUnsignedIntValue;
    *count = std::min(*count, ring.length);
    for (uint32_t i = 0; i < *count; ++i) {
      out[i] = {ring.entries[i].microseconds, {.wide = UINT64_MAX}};
      out[i].value.narrow = ring.entries[i].percent[0];
    }
    return ring.length > 0 ? kSuccess : kNotFound;
  });
}

Return nvmlDeviceGetEncoderUtilization(Device device, uint32_t* percent, uint32_t* period) {
  return Numbers(device, __func__, percent, period);
}

Return nvmlDeviceGetDecoderUtilization(Device device, uint32_t* percent, uint32_t* period) {
  return Numbers(device, __func__, percent, period);
}

Return nvmlDeviceGetProcessUtilization(Device device, ProcessSample* out, uint32_t* count,
                                       uint64_t since) {
  return Call(device, __func__, "ring", [&](Line& line) {
    constexpr uint32_t kCapacity = 100;
    if (out == nullptr || *count < kCapacity) {
      *count = kCapacity;
      return kInsufficientSize;
    }
    const Ring ring(line, since);
    ProcessSample* end = out;
    for (uint32_t i = ring.length; i-- > 0;) {
      for (const uint32_t pid : ring.entries[i].pid) {
        const auto same = [&](const ProcessSample& sample) { return sample.pid == pid; };
        if (pid == 0 || end - out == kCapacity - 2 || std::any_of(out, end, same)) continue;
        *end++ = {pid, ring.entries[i].microseconds, ring.MeanOf(pid, 0),
                  0,   ring.MeanOf(pid, 1),          ring.MeanOf(pid, 2)};
      }
    }
    if (end == out) return kNotFound;
    // Some drivers add stale entries, and values far above 100 %.
    *end++ = {out->pid, since, 99, 0, 0, 0};
    *end++ = {out->pid, out->microseconds, 3'000'000'000, 0, 0, 0};
    *count = static_cast<uint32_t>(end - out);
    return kSuccess;
  });
}

Return nvmlDeviceGetComputeRunningProcesses_v2(Device device, uint32_t* count, ProcessInfo* out) {
  return ListProcesses(device, __func__, count, out);
}

Return nvmlDeviceGetGraphicsRunningProcesses_v2(Device device, uint32_t* count, ProcessInfo* out) {
  return ListProcesses(device, __func__, count, out);
}

Return nvmlDeviceGetMPSComputeRunningProcesses_v2(Device device, uint32_t* count,
                                                  ProcessInfo* out) {
  return ListProcesses(device, __func__, count, out);
}

Return nvmlDeviceGetMemoryInfo(Device device, MemoryV1* out) {
  return Numbers(device, __func__, &out->total, &out->free, &out->used);
}

Return nvmlDeviceGetMemoryInfo_v2(Device device, MemoryV2* out) {
  if (out->version != 0x02000028) return kInvalidArgument;
  return Numbers(device, __func__, &out->total, &out->reserved, &out->free, &out->used);
}

Return nvmlDeviceGetTotalEnergyConsumption(Device device, uint64_t* millijoules) {
  return Numbers(device, __func__, millijoules);
}

Return nvmlDeviceGetPowerUsage(Device device, uint32_t* milliwatts) {
  return Numbers(device, __func__, milliwatts);
}

Return nvmlDeviceGetEnforcedPowerLimit(Device device, uint32_t* milliwatts) {
  return Numbers(device, __func__, milliwatts);
}

Return nvmlDeviceGetClockInfo(Device device, ClockType type, uint32_t* megahertz) {
  return NumberAt(device, __func__, type, megahertz);
}

Return nvmlDeviceGetMaxClockInfo(Device device, ClockType type, uint32_t* megahertz) {
  return NumberAt(device, __func__, type, megahertz);
}

Return nvmlDeviceGetCurrentClocksEventReasons(Device device, uint64_t* reasons) {
  return Numbers(device, __func__, reasons);
}

Return nvmlDeviceGetCurrentClocksThrottleReasons(Device device, uint64_t* reasons) {
  return Numbers(device, __func__, reasons);
}

Return nvmlDeviceGetTemperature(Device device, uint32_t sensor, uint32_t* celsius) {
  return NumberAt(device, __func__, sensor, celsius);
}

Return nvmlDeviceGetTemperatureV(Device device, Temperature* out) {
  if (out->version != 0x0100000c) return kInvalidArgument;
  return NumberAt(device, __func__, out->sensor, &out->celsius);
}

// The call succeeds even if a field fails, and a card without the sensor can give 0.
Return nvmlDeviceGetFieldValues(Device device, int32_t count, FieldValue* out) {
  return Call(device, __func__, __func__, [&](Line& line) {
    const auto celsius = line.Next<uint32_t>();
    for (int32_t i = 0; i < count; ++i) {
      out[i].result = out[i].field == kMemoryTemperatureField ? kSuccess : kNotSupported;
      out[i].type = kUnsignedIntValue;
      out[i].value.narrow = celsius;
    }
    return kSuccess;
  });
}

Return nvmlDeviceGetNumFans(Device device, uint32_t* count) {
  return Numbers(device, __func__, count);
}

Return nvmlDeviceGetFanSpeed_v2(Device device, uint32_t fan, uint32_t* percent) {
  return NumberAt(device, __func__, fan, percent);
}

Return nvmlDeviceGetFanSpeedRPM(Device device, FanSpeed* out) {
  if (out->version != 0x0100000c) return kInvalidArgument;
  return NumberAt(device, __func__, out->fan, &out->rpm);
}

Return nvmlDeviceGetTotalEccErrors(Device device, EccType type, uint32_t period, uint64_t* count) {
  return NumberAt(device, __func__, 2 * period + type, count);
}

Return nvmlEventSetCreate(EventSet* set) {
  *set = static_cast<EventSet>(std::calloc(1, sizeof(EventSetState)));
  return kSuccess;
}

// Only the XIDs from now on are delivered.
Return nvmlDeviceRegisterEvents(Device device, uint64_t types, EventSet set) {
  if (types != kXidEvent) return kNotSupported;
  return Call(device, __func__, "xids", [&](Line& line) {
    for (*set = {device, 0}; line.has_more(); line.Real()) ++set->taken;
    return kSuccess;
  });
}

Return nvmlEventSetWait_v2(EventSet set, Event* event, uint32_t /*milliseconds*/) {
  Line line(set->device->name.data(), "xids");
  for (uint32_t i = 0; i < set->taken; ++i) line.Real();
  if (!line.has_more()) {
    const Return fault = Fault(set->device->name.data(), __func__);
    return fault != kSuccess ? fault : kTimeout;
  }
  ++set->taken;
  *event = {set->device, kXidEvent, line.Next<uint64_t>(), ~0U, ~0U};
  return kSuccess;
}

Return nvmlEventSetFree(EventSet set) {
  std::free(set);
  return kSuccess;
}

Return nvmlDeviceGetMigMode(Device device, uint32_t* current, uint32_t* pending) {
  return Numbers(device, __func__, current, pending);
}

Return nvmlDeviceGetMaxMigDeviceCount(Device /*device*/, uint32_t* count) {
  *count = kMaxInstances;
  return kSuccess;
}

Return nvmlDeviceGetMigDeviceHandleByIndex(Device device, uint32_t index, Device* instance) {
  if (index >= kMaxInstances) return kInvalidArgument;
  *instance = device + 1 + index;
  return Line((*instance)->name.data(), "nvmlDeviceGetGpuInstanceId").exists() ? kSuccess
                                                                               : kNotFound;
}

Return nvmlDeviceGetGpuInstanceId(Device device, uint32_t* id) {
  return Numbers(device, __func__, id);
}

Return nvmlDeviceGetAttributes_v2(Device device, Attributes* out) {
  return Numbers(device, __func__, &out->gpu_slices);
}

Return nvmlGpmQueryDeviceSupport(Device device, GpmSupport* out) {
  if (out->version != kGpmVersion) return kInvalidArgument;
  return Numbers(device, __func__, &out->supported);
}

Return nvmlGpmSampleAlloc(GpmSample* sample) {
  *sample = static_cast<GpmSample>(std::calloc(1, sizeof(GpmSampleState)));
  ++live_gpm_samples;
  return kSuccess;
}

Return nvmlGpmSampleFree(GpmSample sample) {
  std::free(sample);
  --live_gpm_samples;
  return kSuccess;
}

Return nvmlGpmSampleGet(Device device, GpmSample sample) {
  return TakeGpmSample(device, __func__, "gpm", sample);
}

Return nvmlGpmMigSampleGet(Device device, uint32_t instance, GpmSample sample) {
  std::array<char, 16> key{};
  std::snprintf(key.data(), key.size(), "gpm%u", instance);
  return TakeGpmSample(device, __func__, key.data(), sample);
}

Return nvmlGpmMetricsGet(GpmMetrics* request) {
  if (request->version != kGpmVersion) return kInvalidArgument;
  const GpmSampleState& first = *request->first;
  const GpmSampleState& second = *request->second;
  const double seconds = second.seconds - first.seconds;
  for (uint32_t i = 0; i < request->count; ++i) {
    GpmMetric& metric = request->metrics[i];
    const size_t at = std::find(kGpmIds.begin(), kGpmIds.end(), metric.id) - kGpmIds.begin();
    // The counters are refreshed every 100 ms.
    metric.result = at < kGpmIds.size() && seconds > 0.1 ? kSuccess : kNotSupported;
    if (metric.result != kSuccess) continue;
    metric.value = std::min(100 * (second.totals[at] - first.totals[at]) / seconds, 100.0);
  }
  return kSuccess;
}

}  // extern "C"
}  // namespace accelstat::nvml
