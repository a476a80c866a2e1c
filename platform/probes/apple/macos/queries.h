// The queries that macOS supports. Each response is a ValueTree, so the real libraries, a simulated
// machine and a capture all share one interface.
// Only darwin_layouts.cc includes Apple's headers, so the rest of this folder builds on any system.
#pragma once

#include "platform/os/library.h"

namespace accelstat {

// All macOS libraries are treated as one Library, whose adapter is mac::MacBackend.
extern const Library kMacLibrary;

namespace mac {

// These libraries are in dyld's shared cache, not on disk.
inline constexpr char kSystemPath[] = "/usr/lib/libSystem.B.dylib";
inline constexpr char kIoReportPath[] = "/usr/lib/libIOReport.dylib";
inline constexpr char kIoKitPath[] = "/System/Library/Frameworks/IOKit.framework/IOKit";
inline constexpr char kCoreFoundationPath[] =
    "/System/Library/Frameworks/CoreFoundation.framework/CoreFoundation";

}  // namespace mac

namespace mac_topic {

// Subject: `group/subgroup` or `group`. Response: {now_ns, channels: [{name, unit, updated_ns, and
// either value or states: [{name, residency}]}]}. Values count from boot, and times are uptimes.
inline constexpr LibraryTopic kIoReport{&kMacLibrary, "ioreport"};

// Subject: an I/O registry class. Response: its services, as [{id, name, class, KEY...}].
inline constexpr LibraryTopic kServices{&kMacLibrary, "services"};
// Like kServices, but returns the descendants of those services.
inline constexpr LibraryTopic kClients{&kMacLibrary, "clients"};

// Subject: a prefix of SMC keys. Response: {KEY: number} for the keys that hold a float.
inline constexpr LibraryTopic kSmc{&kMacLibrary, "smc"};
// Response: [{name, celsius}].
inline constexpr LibraryTopic kHidTemperatures{&kMacLibrary, "hid_temperatures"};

// Subject: the sysctl's name. Response: its raw bytes.
inline constexpr LibraryTopic kSysctl{&kMacLibrary, "sysctl"};
// Response: [{user, system, idle, nice}], which wrap at 32 bits.
inline constexpr LibraryTopic kCpuTicks{&kMacLibrary, "cpu_ticks"};
// Response: {wired, purgeable, compressor, internal}.
inline constexpr LibraryTopic kMemoryPages{&kMacLibrary, "memory_pages"};
// Response: the level.
inline constexpr LibraryTopic kThermalPressure{&kMacLibrary, "thermal_pressure"};

// Response: [{id, ane_ns, ane_nj, gpu_nj}]. The two energies may be missing.
inline constexpr LibraryTopic kCoalitions{&kMacLibrary, "coalitions"};
// Response: [{pid, parent, name, uid, started_us}]. started_us is wall-clock time.
inline constexpr LibraryTopic kProcesses{&kMacLibrary, "processes"};
// Subject: a pid. Response: the id of its resource coalition.
inline constexpr LibraryTopic kCoalitionOf{&kMacLibrary, "coalition_of"};
// Subject: a pid. Response: {user_ns, system_ns, footprint_bytes, neural_bytes}.
inline constexpr LibraryTopic kUsage{&kMacLibrary, "usage"};
// Subject: a pid. Response: bytes, in which each argument ends in a NUL.
inline constexpr LibraryTopic kArguments{&kMacLibrary, "arguments"};
// Subject: a uid. Response: the name.
inline constexpr LibraryTopic kUser{&kMacLibrary, "user"};

}  // namespace mac_topic
}  // namespace accelstat
