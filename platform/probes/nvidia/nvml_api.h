// Declares the parts of NVML that accelstat calls, so that building needs no NVIDIA software.
// scripts/check-nvml compares every constant, layout and signature here with NVIDIA's nvml.h.
#pragma once

#include <cstdint>

namespace accelstat::nvml {

enum Return : uint32_t {
  kSuccess = 0,
  kUninitialized = 1,
  kInvalidArgument = 2,
  kNotSupported = 3,
  kNoPermission = 4,
  kNotFound = 6,
  kInsufficientSize = 7,
  kDriverNotLoaded = 9,
  kTimeout = 10,
  kFunctionNotFound = 13,
  kGpuIsLost = 15,
  kResetRequired = 16,
  kBlockedByOs = 17,
  kVersionMismatch = 18,
  kUnknownError = 999,
};

// Handles, whose contents are the library's own.
using Device = struct DeviceState*;
using EventSet = struct EventSetState*;
using GpmSample = struct GpmSampleState*;

inline constexpr uint32_t kNameBytes = 96;
inline constexpr uint32_t kMigEnabled = 1;
inline constexpr uint32_t kGpuSensor = 0;
inline constexpr uint32_t kMemoryTemperatureField = 82;
inline constexpr uint32_t kGpuUtilizationSamples = 1;
inline constexpr uint32_t kUnsignedIntValue = 1;
inline constexpr uint64_t kXidEvent = 0x8;

enum ClockType : uint32_t { kGraphicsClock = 0, kSmClock = 1, kMemoryClock = 2, kVideoClock = 3 };
enum EccType : uint32_t { kCorrected = 0, kUncorrected = 1 };
inline constexpr uint32_t kSinceDriverLoad = 0;

// Reasons why the clocks are low.
inline constexpr uint64_t kIdleClocks = 0x1;
inline constexpr uint64_t kPowerCap = 0x4;
inline constexpr uint64_t kHardwareSlowdown = 0x8;
inline constexpr uint64_t kSoftwareThermal = 0x20;
inline constexpr uint64_t kHardwareThermal = 0x40;
inline constexpr uint64_t kPowerBrake = 0x80;

enum GpmMetricId : uint32_t { kGpmBusy = 1, kGpmSms = 2, kGpmTensor = 5, kGpmDram = 10 };
inline constexpr uint32_t kGpmVersion = 1;
inline constexpr uint32_t kGpmMaxMetrics = 333;

// Most versioned structs start with their size and version in one word.
constexpr uint32_t Versioned(uint32_t size, uint32_t version) { return size | version << 24U; }

struct PciInfo {
  char legacy_bus_id[16];
  uint32_t domain, bus, device, device_id, subsystem_id;
  char bus_id[32];
};

struct Utilization {
  uint32_t gpu, memory;
};

struct MemoryV1 {
  uint64_t total, free, used;
};

struct MemoryV2 {
  uint32_t version = Versioned(sizeof(MemoryV2), 2);
  uint64_t total = 0, reserved = 0, free = 0, used = 0;
};

struct ProcessInfo {
  uint32_t pid;
  uint64_t bytes;
  uint32_t gpu_instance, compute_instance;
};

struct ProcessSample {
  uint32_t pid;
  uint64_t microseconds;
  uint32_t sm, memory, encoder, decoder;
};

union Value {
  uint64_t wide;
  uint32_t narrow;
};

struct Sample {
  uint64_t microseconds;
  Value value;
};

struct FieldValue {
  uint32_t field, scope;
  int64_t microseconds, latency;
  uint32_t type;
  Return result;
  Value value;
};

struct Temperature {
  uint32_t version = Versioned(sizeof(Temperature), 1);
  uint32_t sensor = kGpuSensor;
  int32_t celsius = 0;
};

struct FanSpeed {
  uint32_t version = Versioned(sizeof(FanSpeed), 1);
  uint32_t fan = 0, rpm = 0;
};

struct Event {
  Device device;
  uint64_t type, data;
  uint32_t gpu_instance, compute_instance;
};

struct Attributes {
  uint32_t sms, copy_engines, decoders, encoders, jpeg_engines, ofa_engines;
  uint32_t gpu_slices, compute_slices;
  uint64_t mebibytes;
};

struct GpmSupport {
  uint32_t version = kGpmVersion;
  uint32_t supported = 0;
};

struct GpmMetric {
  uint32_t id;
  Return result;
  double value;
  char* names[3];
};

struct GpmMetrics {
  uint32_t version = kGpmVersion;
  uint32_t count = 0;
  GpmSample first = nullptr, second = nullptr;
  GpmMetric metrics[kGpmMaxMetrics] = {};
};

// Applies X to the name and the parameters of each function. The process lists are version 2,
// because some 535 drivers wrote larger entries from version 3 than their header declared.
#define ACCELSTAT_NVML_FUNCTIONS(X)                                                    \
  X(nvmlInit_v2, ())                                                                   \
  X(nvmlShutdown, ())                                                                  \
  X(nvmlDeviceGetCount_v2, (uint32_t*))                                                \
  X(nvmlDeviceGetHandleByIndex_v2, (uint32_t, Device*))                                \
  X(nvmlDeviceGetHandleByPciBusId_v2, (const char*, Device*))                          \
  X(nvmlDeviceGetPciInfo_v3, (Device, PciInfo*))                                       \
  X(nvmlDeviceGetName, (Device, char*, uint32_t))                                      \
  X(nvmlDeviceGetMinorNumber, (Device, uint32_t*))                                     \
  X(nvmlDeviceGetUtilizationRates, (Device, Utilization*))                             \
  X(nvmlDeviceGetSamples, (Device, uint32_t, uint64_t, uint32_t*, uint32_t*, Sample*)) \
  X(nvmlDeviceGetEncoderUtilization, (Device, uint32_t*, uint32_t*))                   \
  X(nvmlDeviceGetDecoderUtilization, (Device, uint32_t*, uint32_t*))                   \
  X(nvmlDeviceGetProcessUtilization, (Device, ProcessSample*, uint32_t*, uint64_t))    \
  X(nvmlDeviceGetComputeRunningProcesses_v2, (Device, uint32_t*, ProcessInfo*))        \
  X(nvmlDeviceGetGraphicsRunningProcesses_v2, (Device, uint32_t*, ProcessInfo*))       \
  X(nvmlDeviceGetMPSComputeRunningProcesses_v2, (Device, uint32_t*, ProcessInfo*))     \
  X(nvmlDeviceGetMemoryInfo, (Device, MemoryV1*))                                      \
  X(nvmlDeviceGetMemoryInfo_v2, (Device, MemoryV2*))                                   \
  X(nvmlDeviceGetTotalEnergyConsumption, (Device, uint64_t*))                          \
  X(nvmlDeviceGetPowerUsage, (Device, uint32_t*))                                      \
  X(nvmlDeviceGetEnforcedPowerLimit, (Device, uint32_t*))                              \
  X(nvmlDeviceGetClockInfo, (Device, ClockType, uint32_t*))                            \
  X(nvmlDeviceGetMaxClockInfo, (Device, ClockType, uint32_t*))                         \
  X(nvmlDeviceGetCurrentClocksEventReasons, (Device, uint64_t*))                       \
  X(nvmlDeviceGetCurrentClocksThrottleReasons, (Device, uint64_t*))                    \
  X(nvmlDeviceGetTemperature, (Device, uint32_t, uint32_t*))                           \
  X(nvmlDeviceGetTemperatureV, (Device, Temperature*))                                 \
  X(nvmlDeviceGetFieldValues, (Device, int32_t, FieldValue*))                          \
  X(nvmlDeviceGetNumFans, (Device, uint32_t*))                                         \
  X(nvmlDeviceGetFanSpeed_v2, (Device, uint32_t, uint32_t*))                           \
  X(nvmlDeviceGetFanSpeedRPM, (Device, FanSpeed*))                                     \
  X(nvmlDeviceGetTotalEccErrors, (Device, EccType, uint32_t, uint64_t*))               \
  X(nvmlEventSetCreate, (EventSet*))                                                   \
  X(nvmlDeviceRegisterEvents, (Device, uint64_t, EventSet))                            \
  X(nvmlEventSetWait_v2, (EventSet, Event*, uint32_t))                                 \
  X(nvmlEventSetFree, (EventSet))                                                      \
  X(nvmlDeviceGetMigMode, (Device, uint32_t*, uint32_t*))                              \
  X(nvmlDeviceGetMaxMigDeviceCount, (Device, uint32_t*))                               \
  X(nvmlDeviceGetMigDeviceHandleByIndex, (Device, uint32_t, Device*))                  \
  X(nvmlDeviceGetGpuInstanceId, (Device, uint32_t*))                                   \
  X(nvmlDeviceGetAttributes_v2, (Device, Attributes*))                                 \
  X(nvmlGpmQueryDeviceSupport, (Device, GpmSupport*))                                  \
  X(nvmlGpmSampleAlloc, (GpmSample*))                                                  \
  X(nvmlGpmSampleFree, (GpmSample))                                                    \
  X(nvmlGpmSampleGet, (Device, GpmSample))                                             \
  X(nvmlGpmMigSampleGet, (Device, uint32_t, GpmSample))                                \
  X(nvmlGpmMetricsGet, (GpmMetrics*))

}  // namespace accelstat::nvml
