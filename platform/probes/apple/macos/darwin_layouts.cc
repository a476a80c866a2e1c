// Checks layouts.h against Apple's headers. Compiled only on macOS.
#include <mach/mach.h>
#include <mach/mach_time.h>
#include <pwd.h>
#include <sys/resource.h>
#include <sys/sysctl.h>

#include "platform/probes/apple/macos/layouts.h"
#include "platform/probes/apple/macos/mach.h"

namespace accelstat::mac::layout {

static_assert(sizeof(Mach::Timebase) == sizeof(mach_timebase_info_data_t));
static_assert(kCpuLoadFlavor == PROCESSOR_CPU_LOAD_INFO && std::size(kCpuStates) == CPU_STATE_MAX);
static_assert(CPU_STATE_USER == 0 && CPU_STATE_SYSTEM == 1 && CPU_STATE_IDLE == 2);

static_assert(kVmFlavor == HOST_VM_INFO64 && kVmWords <= HOST_VM_INFO64_COUNT);
static_assert(kVmWired == offsetof(vm_statistics64, wire_count));
static_assert(kVmPurgeable == offsetof(vm_statistics64, purgeable_count));
static_assert(kVmCompressor == offsetof(vm_statistics64, compressor_page_count));
static_assert(kVmInternal == offsetof(vm_statistics64, internal_page_count));
static_assert(offsetof(xsw_usage, xsu_total) == 0 && offsetof(xsw_usage, xsu_used) == 16);

static_assert(kCtlKern == CTL_KERN && kKernProc == KERN_PROC && kKernProcAll == KERN_PROC_ALL);
static_assert(kKernProcArgs2 == KERN_PROCARGS2 && kZombie == SZOMB);
static_assert(kProcBytes == sizeof(kinfo_proc) && kProcNameBytes == MAXCOMLEN + 1);
static_assert(kProcStartSeconds == offsetof(kinfo_proc, kp_proc.p_starttime.tv_sec));
static_assert(kProcStartMicros == offsetof(kinfo_proc, kp_proc.p_starttime.tv_usec));
static_assert(kProcState == offsetof(kinfo_proc, kp_proc.p_stat));
static_assert(kProcPid == offsetof(kinfo_proc, kp_proc.p_pid));
static_assert(kProcName == offsetof(kinfo_proc, kp_proc.p_comm));
static_assert(kProcRealUid == offsetof(kinfo_proc, kp_eproc.e_pcred.p_ruid));
static_assert(kProcParent == offsetof(kinfo_proc, kp_eproc.e_ppid));

static_assert(kOldUsageFlavor == RUSAGE_INFO_V4 && sizeof(rusage_info_v4) <= kUsageNeural);
static_assert(kUsageUser == offsetof(rusage_info_v4, ri_user_time));
static_assert(kUsageSystem == offsetof(rusage_info_v4, ri_system_time));
static_assert(kUsageFootprint == offsetof(rusage_info_v4, ri_phys_footprint));
#ifdef MAC_OS_VERSION_15_0
static_assert(kUsageFlavor == RUSAGE_INFO_V6 && kUsageBytes == sizeof(rusage_info_v6));
static_assert(kUsageNeural == offsetof(rusage_info_v6, ri_neural_footprint));
#endif

static_assert(kPasswdBytes == sizeof(passwd) && offsetof(passwd, pw_name) == 0);

}  // namespace accelstat::mac::layout
