#include "platform/probes/amd/gpu_metrics.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"

namespace accelstat::amd {
namespace {

constexpr uint16_t kPhoenix = 0x15bf;
constexpr size_t kHeaderBytes = 4;
constexpr size_t kNpuColumns = 8;

// Reads little-endian fields at their offsets. A field with all bits set was not filled.
class Table {
 public:
  explicit Table(std::string_view bytes) : bytes_(bytes) {}

  template <typename Unsigned>
  std::optional<Unsigned> Field(size_t offset) const {
    if (offset + sizeof(Unsigned) > bytes_.size()) return std::nullopt;
    uint64_t value = 0;
    for (size_t i = sizeof(Unsigned); i-- > 0;) {
      value = value << 8U | static_cast<unsigned char>(bytes_[offset + i]);
    }
    if (value == std::numeric_limits<Unsigned>::max()) return std::nullopt;
    return static_cast<Unsigned>(value);
  }

  // Returns the field divided by `raw_per_unit`.
  template <typename Unsigned = uint16_t>
  std::optional<double> Scaled(size_t offset, double raw_per_unit) const {
    const std::optional<Unsigned> raw = Field<Unsigned>(offset);
    return raw ? std::optional(*raw / raw_per_unit) : std::nullopt;
  }

  // Returns a field that counts millions, such as megahertz.
  std::optional<double> Millions(size_t offset) const {
    const std::optional<uint16_t> raw = Field<uint16_t>(offset);
    return raw ? std::optional(*raw * 1e6) : std::nullopt;
  }

  std::optional<double> Ratio(size_t offset, double full) const {
    const std::optional<double> ratio = Scaled(offset, full);
    return ratio <= 1 ? ratio : std::nullopt;
  }

 private:
  std::string_view bytes_;
};

void SetIfFilled(Gauges& gauges, const char* name, std::optional<double> value) {
  if (value) gauges[name] = *value;
}

// Version 1.3: RX 5000 to 9000.
GpuMetrics ParseCard(const Table& table) {
  GpuMetrics metrics{.gpu_ratio = table.Ratio(16, 100),
                     .video_ratio = table.Ratio(20, 100),
                     .gpu_watts = table.Scaled(22, 1),
                     .gpu_hertz = table.Millions(40),
                     .throttle_bits = table.Field<uint64_t>(112)};
  SetIfFilled(metrics.temperatures_celsius, "edge", table.Scaled(4, 1));
  SetIfFilled(metrics.temperatures_celsius, "junction", table.Scaled(6, 1));
  SetIfFilled(metrics.temperatures_celsius, "mem", table.Scaled(8, 1));
  return metrics;
}

// Versions 2.1 to 2.4: APUs up to Phoenix. Version 2.1 ends before the throttling bits.
GpuMetrics ParseOlderApu(const Table& table, uint16_t pci_device) {
  GpuMetrics metrics{.gpu_hertz = table.Millions(64), .throttle_bits = table.Field<uint64_t>(120)};
  SetIfFilled(metrics.temperatures_celsius, "edge", table.Scaled(4, 100));
  // The units of load and power differ between chips, and are known only for Phoenix.
  if (pci_device != kPhoenix) return metrics;
  metrics.gpu_ratio = table.Ratio(28, 10'000);
  metrics.video_ratio = table.Ratio(30, 10'000);
  metrics.package_watts = table.Scaled(40, 1000);
  // average_gfx_power is not used. It is the rail VDDCR_VDD, which feeds the CPU's cores too: see
  // smu_v13_0_4_ppt.c and smu13_driver_if_v13_0_4.h.
  return metrics;
}

std::optional<double> MeanOfNpuColumns(const Table& table) {
  double sum = 0;
  for (size_t column = 0; column < kNpuColumns; ++column) {
    const std::optional<double> ratio = table.Ratio(46 + 2 * column, 100);
    if (!ratio) return std::nullopt;
    sum += *ratio;
  }
  return sum / kNpuColumns;
}

// Version 3.0: Strix and later APUs.
GpuMetrics ParseNewerApu(const Table& table) {
  GpuMetrics metrics{.gpu_ratio = table.Ratio(42, 100),
                     .video_ratio = table.Ratio(44, 10'000),
                     .gpu_watts = table.Scaled<uint32_t>(124, 1000),
                     .package_watts = table.Scaled<uint32_t>(112, 1000),
                     .gpu_hertz = table.Millions(174),
                     .limit_hertz = table.Millions(224),
                     .has_npu_fields = true,
                     .npu_ratio = MeanOfNpuColumns(table),
                     .npu_watts = table.Scaled(116, 1000),
                     .npu_hertz = table.Millions(180)};
  SetIfFilled(metrics.temperatures_celsius, "edge", table.Scaled(4, 100));
  SetIfFilled(metrics.dram_bytes_per_second, "read", table.Millions(94));
  SetIfFilled(metrics.dram_bytes_per_second, "write", table.Millions(96));
  SetIfFilled(metrics.npu_bytes_per_second, "read", table.Millions(98));
  SetIfFilled(metrics.npu_bytes_per_second, "write", table.Millions(100));
  // The count at 244 is for the temperature of the CPU's cores.
  for (const auto& [offset, reason] : {std::pair(228, "prochot"),
                                       {232, "power_cap"},
                                       {236, "power_cap"},
                                       {240, "power_cap"},
                                       {248, "thermal"},
                                       {252, "thermal"}}) {
    if (const auto count = table.Field<uint32_t>(offset)) metrics.throttle_counts[reason] += *count;
  }
  return metrics;
}

}  // namespace

absl::StatusOr<GpuMetrics> ParseGpuMetrics(std::string_view table, uint16_t pci_device) {
  if (table.size() < kHeaderBytes) return absl::DataLossError("the table has no header");
  const size_t size = Table(table).Field<uint16_t>(0).value_or(0);
  const int format = static_cast<unsigned char>(table[2]);
  const int content = static_cast<unsigned char>(table[3]);
  const bool is_card = format == 1 && content == 3;
  const bool is_older_apu = format == 2 && content >= 1 && content <= 4;
  const bool is_newer_apu = format == 3 && content == 0;
  if (!is_card && !is_older_apu && !is_newer_apu) {
    return absl::UnimplementedError(
        absl::StrCat("accelstat does not know version ", format, ".", content, " of gpu_metrics"));
  }
  const size_t needed = std::max<size_t>(size, is_newer_apu ? 264 : 120);
  if (size < needed || table.size() < needed) {
    return absl::DataLossError(absl::StrCat(
        "the table is cut off at ", std::min(size, table.size()), " of ", needed, " bytes"));
  }
  const Table fields(table.substr(0, size));
  if (is_card) return ParseCard(fields);
  return is_older_apu ? ParseOlderApu(fields, pci_device) : ParseNewerApu(fields);
}

std::map<std::string, bool> ThrottleReasons(uint64_t bits, bool hotspot_is_hot) {
  // From Linux's drivers/gpu/drm/amd/pm/swsmu/inc/amdgpu_smu.h.
  constexpr uint64_t kPowerAndCurrent = 0x00ff'00ff;
  constexpr uint64_t kTemperature = uint64_t{0xffff} << 32U;
  constexpr uint64_t kHotspot = uint64_t{1} << 36U;
  constexpr uint64_t kCpuCores = uint64_t{1} << 33U;
  bits &= ~kCpuCores;
  if (!hotspot_is_hot) bits &= ~kHotspot;
  return {{"power_cap", (bits & kPowerAndCurrent) != 0}, {"thermal", (bits & kTemperature) != 0}};
}

}  // namespace accelstat::amd
