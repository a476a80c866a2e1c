// Compares nvml_api.h with NVIDIA's nvml.h. The probe and the stand-in both use those declarations,
// so no other test would notice a mistake in them. scripts/check-nvml compiles this file.
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "platform/probes/nvidia/nvml_api.h"

namespace accelstat::nvml {

#define SAME_VALUE(ours, theirs) \
  static_assert(static_cast<uint64_t>(ours) == static_cast<uint64_t>(theirs))

SAME_VALUE(kSuccess, NVML_SUCCESS);
SAME_VALUE(kUninitialized, NVML_ERROR_UNINITIALIZED);
SAME_VALUE(kInvalidArgument, NVML_ERROR_INVALID_ARGUMENT);
SAME_VALUE(kNotSupported, NVML_ERROR_NOT_SUPPORTED);
SAME_VALUE(kNoPermission, NVML_ERROR_NO_PERMISSION);
SAME_VALUE(kNotFound, NVML_ERROR_NOT_FOUND);
SAME_VALUE(kInsufficientSize, NVML_ERROR_INSUFFICIENT_SIZE);
SAME_VALUE(kDriverNotLoaded, NVML_ERROR_DRIVER_NOT_LOADED);
SAME_VALUE(kTimeout, NVML_ERROR_TIMEOUT);
SAME_VALUE(kFunctionNotFound, NVML_ERROR_FUNCTION_NOT_FOUND);
SAME_VALUE(kGpuIsLost, NVML_ERROR_GPU_IS_LOST);
SAME_VALUE(kResetRequired, NVML_ERROR_RESET_REQUIRED);
SAME_VALUE(kBlockedByOs, NVML_ERROR_OPERATING_SYSTEM);
SAME_VALUE(kVersionMismatch, NVML_ERROR_LIB_RM_VERSION_MISMATCH);
SAME_VALUE(kUnknownError, NVML_ERROR_UNKNOWN);
SAME_VALUE(kNameBytes, NVML_DEVICE_NAME_V2_BUFFER_SIZE);
SAME_VALUE(kMigEnabled, NVML_DEVICE_MIG_ENABLE);
SAME_VALUE(kGpuSensor, NVML_TEMPERATURE_GPU);
SAME_VALUE(kMemoryTemperatureField, NVML_FI_DEV_MEMORY_TEMP);
SAME_VALUE(kGpuUtilizationSamples, NVML_GPU_UTILIZATION_SAMPLES);
SAME_VALUE(kUnsignedIntValue, NVML_VALUE_TYPE_UNSIGNED_INT);
SAME_VALUE(kXidEvent, nvmlEventTypeXidCriticalError);
SAME_VALUE(kGraphicsClock, NVML_CLOCK_GRAPHICS);
SAME_VALUE(kSmClock, NVML_CLOCK_SM);
SAME_VALUE(kMemoryClock, NVML_CLOCK_MEM);
SAME_VALUE(kVideoClock, NVML_CLOCK_VIDEO);
SAME_VALUE(kCorrected, NVML_MEMORY_ERROR_TYPE_CORRECTED);
SAME_VALUE(kUncorrected, NVML_MEMORY_ERROR_TYPE_UNCORRECTED);
SAME_VALUE(kSinceDriverLoad, NVML_VOLATILE_ECC);
SAME_VALUE(kIdleClocks, nvmlClocksEventReasonGpuIdle);
SAME_VALUE(kPowerCap, nvmlClocksEventReasonSwPowerCap);
SAME_VALUE(kHardwareSlowdown, nvmlClocksThrottleReasonHwSlowdown);
SAME_VALUE(kSoftwareThermal, nvmlClocksEventReasonSwThermalSlowdown);
SAME_VALUE(kHardwareThermal, nvmlClocksThrottleReasonHwThermalSlowdown);
SAME_VALUE(kPowerBrake, nvmlClocksThrottleReasonHwPowerBrakeSlowdown);
SAME_VALUE(kGpmBusy, NVML_GPM_METRIC_GRAPHICS_UTIL);
SAME_VALUE(kGpmSms, NVML_GPM_METRIC_SM_UTIL);
SAME_VALUE(kGpmTensor, NVML_GPM_METRIC_ANY_TENSOR_UTIL);
SAME_VALUE(kGpmDram, NVML_GPM_METRIC_DRAM_BW_UTIL);
SAME_VALUE(kGpmMaxMetrics, NVML_GPM_METRIC_MAX);
SAME_VALUE(GpmMetrics().version, NVML_GPM_METRICS_GET_VERSION);
SAME_VALUE(GpmSupport().version, NVML_GPM_SUPPORT_VERSION);
SAME_VALUE(MemoryV2().version, nvmlMemory_v2);
SAME_VALUE(Temperature().version, nvmlTemperature_v1);
SAME_VALUE(FanSpeed().version, nvmlFanSpeedInfo_v1);

// NVIDIA's name for each of our types.
template <typename Ours>
struct Counterpart {
  using Type = void;
};
#define COUNTERPART(Ours, Theirs) \
  template <>                     \
  struct Counterpart<Ours> {      \
    using Type = Theirs;          \
  };                              \
  static_assert(sizeof(Ours) == sizeof(Theirs) && alignof(Ours) == alignof(Theirs))
#define FIELD(Ours, ours, theirs)                                                    \
  static_assert(offsetof(Ours, ours) == offsetof(Counterpart<Ours>::Type, theirs) && \
                sizeof(Ours::ours) == sizeof(Counterpart<Ours>::Type::theirs))

COUNTERPART(Device, nvmlDevice_t);
COUNTERPART(EventSet, nvmlEventSet_t);
COUNTERPART(GpmSample, nvmlGpmSample_t);
COUNTERPART(ClockType, nvmlClockType_t);
COUNTERPART(EccType, nvmlMemoryErrorType_t);
COUNTERPART(Return, nvmlReturn_t);

COUNTERPART(PciInfo, nvmlPciInfo_t);
FIELD(PciInfo, legacy_bus_id, busIdLegacy);
FIELD(PciInfo, domain, domain);
FIELD(PciInfo, bus, bus);
FIELD(PciInfo, device, device);
FIELD(PciInfo, device_id, pciDeviceId);
FIELD(PciInfo, subsystem_id, pciSubSystemId);
FIELD(PciInfo, bus_id, busId);

COUNTERPART(Utilization, nvmlUtilization_t);
FIELD(Utilization, gpu, gpu);
FIELD(Utilization, memory, memory);

COUNTERPART(MemoryV1, nvmlMemory_t);
FIELD(MemoryV1, total, total);
FIELD(MemoryV1, free, free);
FIELD(MemoryV1, used, used);

COUNTERPART(MemoryV2, nvmlMemory_v2_t);
FIELD(MemoryV2, version, version);
FIELD(MemoryV2, total, total);
FIELD(MemoryV2, reserved, reserved);
FIELD(MemoryV2, free, free);
FIELD(MemoryV2, used, used);

COUNTERPART(ProcessInfo, nvmlProcessInfo_v2_t);
FIELD(ProcessInfo, pid, pid);
FIELD(ProcessInfo, bytes, usedGpuMemory);
FIELD(ProcessInfo, gpu_instance, gpuInstanceId);
FIELD(ProcessInfo, compute_instance, computeInstanceId);

COUNTERPART(ProcessSample, nvmlProcessUtilizationSample_t);
FIELD(ProcessSample, pid, pid);
FIELD(ProcessSample, microseconds, timeStamp);
FIELD(ProcessSample, sm, smUtil);
FIELD(ProcessSample, memory, memUtil);
FIELD(ProcessSample, encoder, encUtil);
FIELD(ProcessSample, decoder, decUtil);

COUNTERPART(Value, nvmlValue_t);
FIELD(Value, wide, ullVal);
FIELD(Value, narrow, uiVal);

COUNTERPART(Sample, nvmlSample_t);
FIELD(Sample, microseconds, timeStamp);
FIELD(Sample, value, sampleValue);

COUNTERPART(FieldValue, nvmlFieldValue_t);
FIELD(FieldValue, field, fieldId);
FIELD(FieldValue, scope, scopeId);
FIELD(FieldValue, microseconds, timestamp);
FIELD(FieldValue, latency, latencyUsec);
FIELD(FieldValue, type, valueType);
FIELD(FieldValue, result, nvmlReturn);
FIELD(FieldValue, value, value);

COUNTERPART(Temperature, nvmlTemperature_v1_t);
FIELD(Temperature, version, version);
FIELD(Temperature, sensor, sensorType);
FIELD(Temperature, celsius, temperature);

COUNTERPART(FanSpeed, nvmlFanSpeedInfo_v1_t);
FIELD(FanSpeed, version, version);
FIELD(FanSpeed, fan, fan);
FIELD(FanSpeed, rpm, speed);

COUNTERPART(Event, nvmlEventData_t);
FIELD(Event, device, device);
FIELD(Event, type, eventType);
FIELD(Event, data, eventData);
FIELD(Event, gpu_instance, gpuInstanceId);
FIELD(Event, compute_instance, computeInstanceId);

COUNTERPART(Attributes, nvmlDeviceAttributes_t);
FIELD(Attributes, sms, multiprocessorCount);
FIELD(Attributes, copy_engines, sharedCopyEngineCount);
FIELD(Attributes, decoders, sharedDecoderCount);
FIELD(Attributes, encoders, sharedEncoderCount);
FIELD(Attributes, jpeg_engines, sharedJpegCount);
FIELD(Attributes, ofa_engines, sharedOfaCount);
FIELD(Attributes, gpu_slices, gpuInstanceSliceCount);
FIELD(Attributes, compute_slices, computeInstanceSliceCount);
FIELD(Attributes, mebibytes, memorySizeMB);

COUNTERPART(GpmSupport, nvmlGpmSupport_t);
FIELD(GpmSupport, version, version);
FIELD(GpmSupport, supported, isSupportedDevice);

COUNTERPART(GpmMetric, nvmlGpmMetric_t);
FIELD(GpmMetric, id, metricId);
FIELD(GpmMetric, result, nvmlReturn);
FIELD(GpmMetric, value, value);
FIELD(GpmMetric, names, metricInfo);

COUNTERPART(GpmMetrics, nvmlGpmMetricsGet_t);
FIELD(GpmMetrics, version, version);
FIELD(GpmMetrics, count, numMetrics);
FIELD(GpmMetrics, first, sample1);
FIELD(GpmMetrics, second, sample2);
FIELD(GpmMetrics, metrics, metrics);

template <typename Ours, typename Theirs>
constexpr bool IsSameParameter() {
  if constexpr (!std::is_void_v<typename Counterpart<Ours>::Type>) {
    return std::is_same_v<typename Counterpart<Ours>::Type, Theirs>;
  } else if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    return IsSameParameter<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
  } else {
    return std::is_integral_v<Ours> &&
           (std::is_integral_v<Theirs> || std::is_enum_v<Theirs>)&&sizeof(Ours) == sizeof(Theirs);
  }
}

template <typename... Ours, typename... Theirs>
constexpr bool IsSameSignature(Return (* /*ours*/)(Ours...),
                               nvmlReturn_t (* /*theirs*/)(Theirs...)) {
  return (IsSameParameter<Ours, Theirs>() && ...);
}

#define SAME_SIGNATURE(name, parameters) \
  static_assert(IsSameSignature(static_cast<Return(*) parameters>(nullptr), &::name), #name);
ACCELSTAT_NVML_FUNCTIONS(SAME_SIGNATURE)

}  // namespace accelstat::nvml
