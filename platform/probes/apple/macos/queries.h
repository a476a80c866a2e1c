// What can be asked of macOS. Each answer is a property list, so that one call serves the real
// libraries, a simulated machine and a capture alike.
#pragma once

#include "platform/os/library.h"

namespace accelstat {

// All of macOS's libraries count as one, whose adapter is mac::MacBackend.
extern const Library kMacLibrary;

namespace mac_topic {

// Subject: `group/subgroup`, or `group`. Answer: {now_ns, channels: [{name, unit, updated_ns, and
// either value or states: [{name, residency}]}]}. Values run from boot, and times are uptimes.
inline constexpr LibraryTopic kIoReport{&kMacLibrary, "ioreport"};

// Subject: a class of the I/O registry. Answer: its services as [{id, name, class, KEY...}].
inline constexpr LibraryTopic kServices{&kMacLibrary, "services"};
// The same for the descendants of those services.
inline constexpr LibraryTopic kClients{&kMacLibrary, "clients"};

// Subject: the start of SMC keys. Answer: {KEY: number} for those that hold a float.
inline constexpr LibraryTopic kSmc{&kMacLibrary, "smc"};
// Answer: [{name, celsius}].
inline constexpr LibraryTopic kHidTemperatures{&kMacLibrary, "hid_temperatures"};

// Subject: its name. Answer: its bytes.
inline constexpr LibraryTopic kSysctl{&kMacLibrary, "sysctl"};
// Answer: [{user, system, idle, nice}], which wrap at 32 bits.
inline constexpr LibraryTopic kCpuTicks{&kMacLibrary, "cpu_ticks"};
// Answer: {wired, purgeable, compressor, internal}.
inline constexpr LibraryTopic kMemoryPages{&kMacLibrary, "memory_pages"};
// Answer: the level.
inline constexpr LibraryTopic kThermalPressure{&kMacLibrary, "thermal_pressure"};

// Answer: [{id, ane_ns}].
inline constexpr LibraryTopic kCoalitions{&kMacLibrary, "coalitions"};
// Answer: [{pid, parent, name, uid, started_us}]. The last is on the wall clock.
inline constexpr LibraryTopic kProcesses{&kMacLibrary, "processes"};
// Subject: a pid. Answer: the id of its resource coalition.
inline constexpr LibraryTopic kCoalitionOf{&kMacLibrary, "coalition_of"};
// Subject: a pid. Answer: {user_ns, system_ns, footprint_bytes, neural_bytes}.
inline constexpr LibraryTopic kUsage{&kMacLibrary, "usage"};
// Subject: a pid. Answer: bytes, in which each argument ends in a NUL.
inline constexpr LibraryTopic kArguments{&kMacLibrary, "arguments"};
// Subject: a uid. Answer: the name.
inline constexpr LibraryTopic kUser{&kMacLibrary, "user"};

}  // namespace mac_topic
}  // namespace accelstat
