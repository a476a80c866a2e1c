// What can be asked of macOS. Each answer is a property list, so that one call serves the real
// libraries, a simulated machine and a capture alike.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace accelstat {

struct MacQuestion {
  std::string_view topic;  // One of those below.
  std::string subject;
  std::vector<std::string> keys;  // The properties that are wanted of the registry.
};

namespace mac_topic {

// Subject: `group/subgroup`, or `group`. Answer: {now_ns, channels: [{name, unit, updated_ns, and
// either value or states: [{name, residency}]}]}. Values run from boot, and times are uptimes.
inline constexpr std::string_view kIoReport = "ioreport";

// Subject: a class of the I/O registry. Answer: its services as [{id, name, class, KEY...}].
inline constexpr std::string_view kServices = "services";
// The same for the descendants of those services.
inline constexpr std::string_view kClients = "clients";

// Subject: the start of SMC keys. Answer: {KEY: number} for those that hold a float.
inline constexpr std::string_view kSmc = "smc";
// Answer: [{name, celsius}].
inline constexpr std::string_view kHidTemperatures = "hid_temperatures";

// Subject: its name. Answer: its bytes.
inline constexpr std::string_view kSysctl = "sysctl";
// Answer: [{user, system, idle, nice}], which wrap at 32 bits.
inline constexpr std::string_view kCpuTicks = "cpu_ticks";
// Answer: {wired, purgeable, compressor, internal}.
inline constexpr std::string_view kMemoryPages = "memory_pages";
// Answer: the level.
inline constexpr std::string_view kThermalPressure = "thermal_pressure";

// Answer: [{id, ane_ns}].
inline constexpr std::string_view kCoalitions = "coalitions";
// Answer: [{pid, parent, name, uid, started_us}]. The last is on the wall clock.
inline constexpr std::string_view kProcesses = "processes";
// Subject: a pid. Answer: the id of its resource coalition.
inline constexpr std::string_view kCoalitionOf = "coalition_of";
// Subject: a pid. Answer: {user_ns, system_ns, footprint_bytes, neural_bytes}.
inline constexpr std::string_view kUsage = "usage";
// Subject: a pid. Answer: bytes, in which each argument ends in a NUL.
inline constexpr std::string_view kArguments = "arguments";
// Subject: a uid. Answer: the name.
inline constexpr std::string_view kUser = "user";

}  // namespace mac_topic
}  // namespace accelstat
