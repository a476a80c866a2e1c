// Constants and struct offsets from xnu's headers. darwin_layouts.cc checks the public ones.
#pragma once

#include <cstddef>
#include <cstdint>

namespace accelstat::mac::layout {

// mach/processor_info.h, mach/machine.h
inline constexpr int kCpuLoadFlavor = 2;
inline constexpr const char* kCpuStates[] = {"user", "system", "idle", "nice"};

// mach/host_info.h, and vm_statistics64 in mach/vm_statistics.h
inline constexpr int kVmFlavor = 4;
inline constexpr uint32_t kVmWords = 38;
inline constexpr size_t kVmWired = 12;
inline constexpr size_t kVmPurgeable = 88;
inline constexpr size_t kVmCompressor = 128;
inline constexpr size_t kVmInternal = 140;

// sys/sysctl.h, with kinfo_proc
inline constexpr int kCtlKern = 1;
inline constexpr int kKernProc = 14;
inline constexpr int kKernProcAll = 0;
inline constexpr int kKernProcArgs2 = 49;
inline constexpr size_t kProcBytes = 648;
inline constexpr size_t kProcStartSeconds = 0;
inline constexpr size_t kProcStartMicros = 8;
inline constexpr size_t kProcState = 36;
inline constexpr size_t kProcPid = 40;
inline constexpr size_t kProcName = 243;
inline constexpr size_t kProcNameBytes = 17;
inline constexpr size_t kProcRealUid = 392;
inline constexpr size_t kProcParent = 560;
inline constexpr uint8_t kZombie = 5;

// rusage_info_v6 in sys/resource.h. macOS 12 has only flavor 4, which is a prefix of it.
inline constexpr int kUsageFlavor = 6;
inline constexpr int kOldUsageFlavor = 4;
inline constexpr size_t kUsageBytes = 464;
inline constexpr size_t kUsageUser = 16;
inline constexpr size_t kUsageSystem = 24;
inline constexpr size_t kUsageFootprint = 72;
inline constexpr size_t kUsageNeural = 368;

// pwd.h
inline constexpr size_t kPasswdBytes = 72;

// Private: sys/proc_info_private.h, and coalition_resource_usage in mach/coalition.h
inline constexpr int kCoalitionInfoFlavor = 20;
inline constexpr int kListOneType = 2;
inline constexpr int kResourceCoalition = 0;
inline constexpr size_t kQosCountWord = 23;
inline constexpr uint64_t kQosCount = 7;
inline constexpr size_t kAneTimeWord = 38;
inline constexpr size_t kAneEnergyWord = 39;
inline constexpr size_t kGpuEnergyWord = 41;

}  // namespace accelstat::mac::layout
