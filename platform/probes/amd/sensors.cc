#include "platform/probes/amd/sensors.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "metrics/source.h"
#include "platform/linux/board_files.h"
#include "platform/os/files.h"
#include "util/status.h"

namespace accelstat::amd {
namespace {

constexpr double kMaxWatts = 5000;
constexpr double kMaxHertz = 2e10;
constexpr uint64_t kMaxRpm = 50'000;

// The firmware starts to throttle a little below the critical temperature.
constexpr double kNearLimitCelsius = 10;

// Anyone may read these files. From Linux 6.13, the driver refuses with EPERM, and later with
// EBUSY, while the card sleeps or is being reset, so root would not help.
absl::Status WithTrueCause(const absl::Status& status) {
  const bool refused = absl::EndsWith(status.message(), "not permitted") ||
                       absl::EndsWith(status.message(), "resource busy");
  return refused ? absl::NotFoundError("the card is asleep, or is being reset") : status;
}

// A figure from gpu_metrics stands in for a file that the driver does not have, but not for one
// whose value is false.
absl::StatusOr<double> OrFromTable(const absl::StatusOr<double>& value,
                                   std::optional<double> from_table) {
  const bool absent = absl::IsNotFound(value.status()) || absl::IsUnimplemented(value.status());
  if (absent && from_table) return *from_table;
  return value;
}

template <typename Value>
std::optional<Value> IfOk(const absl::StatusOr<Value>& value) {
  return value.ok() ? std::optional(*value) : std::nullopt;
}

absl::StatusOr<Clock> ToClock(const char* name, const absl::StatusOr<double>& hertz,
                              const std::optional<ClockRange>& range) {
  if (!hertz.ok()) return hertz.status();
  Clock clock{.name = name, .hertz = *hertz};
  if (range) clock.max_hertz = range->highest_hertz;
  return clock;
}

}  // namespace

std::optional<ClockRange> ParseClockLevels(std::string_view text) {
  std::optional<ClockRange> range;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    const std::optional<uint64_t> megahertz = NumberAfter(line, ":");
    if (!megahertz || !absl::StrContainsIgnoreCase(line, "mhz")) continue;
    const double hertz = static_cast<double>(*megahertz) * 1e6;
    if (hertz > kMaxHertz) continue;
    if (!range) range = {hertz, hertz};
    range = {std::min(range->lowest_hertz, hertz), std::max(range->highest_hertz, hertz)};
  }
  return range;
}

SensorValues NoSensorValues(const absl::Status& cause) {
  return {.metrics = cause,
          .gpu_ratio = cause,
          .video_ratio = cause,
          .memory_ratio = cause,
          .gpu_watts = cause,
          .shader_clock = cause,
          .memory_clock = cause,
          .temperatures_celsius = cause};
}

Sensors::Sensors(Os& os, const DrmDevice& device)
    : os_(os),
      folder_(device.folder + "/device"),
      pci_device_(device.pci.value_or(PciId()).device) {}

void Sensors::Discover() {
  if (!discovery_.Due(os_.Now())) return;
  absl::Status ignored;
  const std::vector<ClassDevice> chips =
      ListClassDevices(os_, folder_ + "/hwmon", "hwmon", ignored);
  if (chips.empty()) return;
  hwmon_ = chips.front().folder;
  // Only an APU has this voltage: see hwmon_attributes_visible() in amdgpu_pm.c.
  const absl::StatusOr<std::string> voltage = ReadWord(os_, hwmon_ + "/in1_label");
  if (voltage.ok() || absl::IsNotFound(voltage.status())) is_apu_ = OrEmpty(voltage) == "vddnb";
  thermometers_ = ListHwmonSensors(os_, chips.front(), "temp", "_input", ignored);
  fans_ = ListHwmonSensors(os_, chips.front(), "fan", "_input", ignored);
}

absl::StatusOr<GpuMetrics> Sensors::ReadMetrics() {
  const std::string path = folder_ + "/gpu_metrics";
  const absl::StatusOr<std::string> table = ReadFile(os_, path);
  if (!table.ok()) return WithTrueCause(table.status());
  absl::StatusOr<GpuMetrics> metrics = ParseGpuMetrics(*table, pci_device_);
  if (absl::IsDataLoss(metrics.status())) return ParseError(path, metrics.status().message());
  return metrics;
}

absl::StatusOr<double> Sensors::ReadPercent(const char* file, std::optional<double> from_table) {
  const absl::StatusOr<uint64_t> percent = ReadNumber(os_, absl::StrCat(folder_, "/", file), 100);
  if (percent.ok()) return static_cast<double>(*percent) / 100;
  return OrFromTable(WithTrueCause(percent.status()), from_table);
}

absl::StatusOr<double> Sensors::ReadHwmon(const char* file, double raw_per_unit, double most) {
  if (hwmon_.empty()) return absl::NotFoundError(folder_ + " has no hwmon folder");
  const absl::StatusOr<uint64_t> raw =
      ReadNumber(os_, absl::StrCat(hwmon_, "/", file), static_cast<uint64_t>(most * raw_per_unit));
  if (!raw.ok()) return WithTrueCause(raw.status());
  return static_cast<double>(*raw) / raw_per_unit;
}

void Sensors::ReadPower(const GpuMetrics& table, SensorValues& values) {
  absl::StatusOr<double> watts = ReadHwmon("power1_average", 1e6, kMaxWatts);
  if (!watts.ok() && !absl::IsDataLoss(watts.status())) {
    watts = ReadHwmon("power1_input", 1e6, kMaxWatts);
  }
  if (!is_apu_ && !table.package_watts) {
    values.gpu_watts = OrFromTable(watts, table.gpu_watts);
    values.limit_watts = limit_watts_;
    return;
  }
  // On an APU, hwmon's power and its limit are those of the whole package.
  values.package_watts = IfOk(OrFromTable(watts, table.package_watts));
  if (table.gpu_watts) {
    values.gpu_watts = *table.gpu_watts;
  } else if (values.metrics.ok()) {
    values.gpu_watts = absl::NotFoundError("this APU gives only the power of its whole package");
  } else {
    values.gpu_watts = values.metrics.status();
  }
}

void Sensors::ReadClocks(const GpuMetrics& table, SensorValues& values) {
  values.shader_clock = ToClock(
      "gpu", OrFromTable(ReadHwmon("freq1_input", 1, kMaxHertz), table.gpu_hertz), shader_range_);
  if (values.shader_clock.ok()) values.shader_clock->limit_hertz = table.limit_hertz;
  values.memory_clock = ToClock("memory", ReadHwmon("freq2_input", 1, kMaxHertz), memory_range_);
  values.memory_clock_is_lowest = values.memory_clock.ok() && memory_range_ &&
                                  memory_range_->lowest_hertz < memory_range_->highest_hertz &&
                                  values.memory_clock->hertz < memory_range_->lowest_hertz + 1e6;
}

void Sensors::ReadTemperaturesAndFans(const GpuMetrics& table, SensorValues& values) {
  Gauges celsius = thermometers_.empty() ? table.temperatures_celsius : Gauges();
  absl::Status failure = absl::NotFoundError("the driver lists no temperature");
  if (!thermometers_.empty())
    failure = WithTrueCause(ReadTemperatures(os_, thermometers_, celsius));
  values.hotspot_is_hot = celsius.contains("junction") && hotspot_limit_celsius_ &&
                          celsius.at("junction") >= *hotspot_limit_celsius_ - kNearLimitCelsius;
  values.temperatures_celsius = celsius.empty() ? absl::StatusOr<Gauges>(failure) : celsius;
  for (const Sensor& fan : fans_) {
    const absl::StatusOr<uint64_t> rpm = ReadNumber(os_, fan.path, kMaxRpm);
    if (rpm.ok()) values.fans_rpm[fan.label] = static_cast<double>(*rpm);
  }
}

SensorValues Sensors::Read() {
  if (limits_.Due(os_.Now())) {
    shader_range_ = ParseClockLevels(OrEmpty(ReadFile(os_, folder_ + "/pp_dpm_sclk")));
    memory_range_ = ParseClockLevels(OrEmpty(ReadFile(os_, folder_ + "/pp_dpm_mclk")));
    limit_watts_ = IfOk(ReadHwmon("power1_cap", 1e6, kMaxWatts));
    if (limit_watts_ == 0) limit_watts_.reset();
    hotspot_limit_celsius_ = IfOk(ReadHwmon("temp2_crit", 1e3, 200));
  }
  SensorValues values = NoSensorValues(absl::NotFoundError("the figure was not read"));
  values.metrics = ReadMetrics();
  const GpuMetrics table = OrEmpty(values.metrics);
  // The driver scales these files itself, whereas the table's units vary with the firmware.
  values.gpu_ratio = ReadPercent("gpu_busy_percent", table.gpu_ratio);
  values.video_ratio = ReadPercent("vcn_busy_percent", table.video_ratio);
  values.memory_ratio = ReadPercent("mem_busy_percent", std::nullopt);
  ReadPower(table, values);
  ReadClocks(table, values);
  ReadTemperaturesAndFans(table, values);
  return values;
}

}  // namespace accelstat::amd
