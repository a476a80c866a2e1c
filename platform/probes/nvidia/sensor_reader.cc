#include "platform/probes/nvidia/sensor_reader.h"

#include <map>
#include <optional>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "platform/probes/nvidia/nvml_api.h"
#include "util/parse.h"

namespace accelstat::nvidia {
namespace {

// Idle clocks, and clocks that a user has set, are no throttling and are left out.
constexpr std::pair<const char*, uint64_t> kThrottleReasons[] = {
    {"power_cap", nvml::kPowerCap},
    {"thermal", nvml::kSoftwareThermal | nvml::kHardwareThermal},
    {"power_brake", nvml::kPowerBrake},
    {"hardware_slowdown", nvml::kHardwareSlowdown}};

// XIDs that mean a fault of the GPU, and those that a faulty program causes.
constexpr int kFatalXids[] = {48, 62, 64, 74, 79, 95, 119, 120};
constexpr int kApplicationXids[] = {13, 31, 43};

constexpr CountRule kErrorRule{.max_per_second = 1e9, .restarts = true};

// Returns a value that is above 0 and at most `most`, times `unit`. An absent sensor may give 0.
std::optional<double> Plausible(const ValueTree& value, double most, double unit = 1) {
  const double number = value.number().value_or(0);
  return number > 0 && number <= most ? std::optional(number * unit) : std::nullopt;
}

std::optional<double> WattsOf(const ValueTree& milliwatts) {
  return Plausible(milliwatts, 1e7, 1e-3);
}
std::optional<double> HertzOf(const ValueTree& megahertz) { return Plausible(megahertz, 1e5, 1e6); }

const char* TypeOfXid(int code) {
  if (absl::c_linear_search(kFatalXids, code)) return "xid_fatal";
  return absl::c_linear_search(kApplicationXids, code) ? "xid_application" : "xid_other";
}

void AddFans(const ValueTree& fans, DeviceReading& device) {
  int index = 0;
  for (const ValueTree& fan : fans.items()) {
    const std::string name = absl::StrCat("fan", index++);
    // A fan may stand still, or be set above 100 %.
    const std::optional<uint64_t> percent = fan["percent"].count();
    const std::optional<uint64_t> rpm = fan["rpm"].count();
    if (percent && *percent <= 200) device.fan_ratios[name] = static_cast<double>(*percent) / 100;
    if (rpm && *rpm <= 100'000) device.fans_rpm[name] = static_cast<double>(*rpm);
  }
}

}  // namespace

ValueTree SensorReader::Get(const LibraryTopic& topic, const char* source, SensorReadings& out) {
  Reply reply = Ask(os_, topic, bus_id_);
  if (reply.ok() && topic == nvml::kFans && reply.value.items().empty()) {
    reply = Absent("the GPU has no fan of its own");
  }
  out.sources.push_back(reply.ToSource(source, "NVML", bus_id_));
  return std::move(reply.value);
}

// The power is NVML's own figure, as in nvidia-smi. The energy counter's rate only stands in for
// it.
void SensorReader::AddEnergy(uint64_t epoch, SensorReadings& out) {
  const Instant now = os_.Now();
  const std::optional<double> watts = WattsOf(Get(nvml::kPower, "power", out));
  const Reply counter = Ask(os_, nvml::kEnergy, bus_id_);
  if (std::exchange(power_epoch_, epoch) != epoch) power_.Advance(std::nullopt, now);
  const double integrated_joules = power_.Advance(watts, now);
  energy_.rate = watts;
  if (const std::optional<uint64_t> millijoules = counter.value.count()) {
    energy_.total += counter_.Advance({*millijoules, now, EnergyRule(1e-3)}, timing_);
    if (!watts) energy_.rate = counter_.rate();
    out.sources.push_back(counter.ToSource("energy", "NVML's energy counter", bus_id_));
  } else if (watts && counter.unsupported()) {  // Before Volta there is no counter.
    energy_.total += integrated_joules;
    out.sources.push_back(Reply().ToSource("energy", "NVML's power, integrated", bus_id_));
  } else {
    out.sources.push_back(counter.ToSource("energy", "", bus_id_));
    return;
  }
  out.device.energy = {{.time = now, .summed = energy_}};
}

void SensorReader::AddErrors(SensorReadings& out) {
  std::map<std::string, uint64_t> totals;
  const ValueTree ecc = Get(nvml::kEcc, "ECC errors", out);
  for (const std::string type : {"corrected", "uncorrected"}) {
    if (const std::optional<uint64_t> count = ecc[type].count()) totals["ecc_" + type] = *count;
  }
  const ValueTree xids = Get(nvml::kXids, "XID errors", out);
  if (xids.exists()) {
    // A series must exist before its first error, or increase() misses that error.
    totals.insert({{"xid_fatal", 0}, {"xid_application", 0}, {"xid_other", 0}});
    for (const auto& [code, count] : xids["counts"].entries()) {
      totals[TypeOfXid(ParseInteger<int>(code).value_or(0))] += count.count().value_or(0);
    }
    if (const auto last = Plausible(xids["last"], 1e6)) {
      out.device.last_error_code = static_cast<int>(*last);
    }
  }
  for (const auto& [type, total] : totals) {
    out.device.hardware_errors[type] = {total, os_.Now(), kErrorRule};
  }
}

SensorReadings SensorReader::Read(uint64_t epoch) {
  SensorReadings out;
  DeviceReading& device = out.device;
  AddEnergy(epoch, out);
  device.power_limit_watts = WattsOf(Get(nvml::kPowerLimit, "power limit", out));

  const ValueTree clocks = Get(nvml::kClocks, "clocks", out);
  for (const char* name : {"graphics", "sm", "memory", "video"}) {
    const std::optional<double> hertz = HertzOf(clocks[name]["now"]);
    if (hertz) device.clocks.push_back({name, hertz, HertzOf(clocks[name]["max"])});
  }
  if (const std::optional<uint64_t> bits = Get(nvml::kThrottling, "throttling", out).count()) {
    for (const auto& [reason, mask] : kThrottleReasons)
      device.throttled[reason] = (*bits & mask) != 0;
  }
  const ValueTree temperatures = Get(nvml::kTemperatures, "temperature", out);
  for (const char* sensor : {"gpu", "memory"}) {
    if (const std::optional<double> celsius = Plausible(temperatures[sensor], 150)) {
      device.temperatures_celsius[sensor] = *celsius;
    }
  }
  AddFans(Get(nvml::kFans, "fans", out), device);
  AddErrors(out);
  return out;
}

}  // namespace accelstat::nvidia
