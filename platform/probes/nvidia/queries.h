// The queries that NVML's adapter answers. Each figure has its own, so that a call that fails or
// hangs costs only that figure. A response has NVML's own units, and never a UUID or serial number.
// A failed call gives {error: NVML's code, call: the function's name}.
#pragma once

#include "platform/os/library.h"

namespace accelstat::nvml {

extern const Library kLibrary;

// Loads the first library among the keys that exists, and initialises it.
inline constexpr LibraryTopic kOpen{&kLibrary, "open"};
// Shuts the library down and unloads it, which releases the driver.
inline constexpr LibraryTopic kClose{&kLibrary, "close"};
inline constexpr LibraryTopic kDevices{&kLibrary, "devices"};  // [bus id]

// The subject of the others is a GPU's bus id, as sysfs writes it.
inline constexpr LibraryTopic kIdentity{&kLibrary, "identity"};          // {name, minor}
inline constexpr LibraryTopic kMig{&kLibrary, "mig"};                    // 1 if enabled
inline constexpr LibraryTopic kUtilization{&kLibrary, "utilization"};    // %
inline constexpr LibraryTopic kEncoder{&kLibrary, "encoder"};            // %
inline constexpr LibraryTopic kDecoder{&kLibrary, "decoder"};            // %
inline constexpr LibraryTopic kProcesses{&kLibrary, "processes"};        // [{pid, bytes, mps}]
inline constexpr LibraryTopic kMemory{&kLibrary, "memory"};              // {used, total}
inline constexpr LibraryTopic kEnergy{&kLibrary, "energy"};              // mJ
inline constexpr LibraryTopic kPower{&kLibrary, "power"};                // mW
inline constexpr LibraryTopic kPowerLimit{&kLibrary, "power_limit"};     // mW
inline constexpr LibraryTopic kClocks{&kLibrary, "clocks"};              // {clock: {now, max}}, MHz
inline constexpr LibraryTopic kThrottling{&kLibrary, "throttling"};      // The bits of the reasons
inline constexpr LibraryTopic kTemperatures{&kLibrary, "temperatures"};  // {gpu, memory}, °C
inline constexpr LibraryTopic kFans{&kLibrary, "fans"};                  // [{percent, rpm}]
inline constexpr LibraryTopic kEcc{&kLibrary, "ecc"};                    // {corrected, uncorrected}
// {counts: {code: count}, last}, since the first such query.
inline constexpr LibraryTopic kXids{&kLibrary, "xids"};
// [{slices, busy, sm, tensor, dram}] in % since the previous such query, for the GPU or for each
// MIG instance. The first query gives only the slices.
inline constexpr LibraryTopic kActivity{&kLibrary, "activity"};

// The key of these two is the Unix time in microseconds after which samples are wanted.
inline constexpr LibraryTopic kLoadSamples{&kLibrary, "load_samples"};  // [{time, gpu}], in %
// [{pid, time, gpu, enc, dec}]: the mean of each process that some sample names, in %.
inline constexpr LibraryTopic kProcessSamples{&kLibrary, "process_samples"};

}  // namespace accelstat::nvml
