#include "platform/probes/intel/pmt.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "platform/linux/sysfs.h"
#include "platform/os/files.h"

namespace accelstat {

// Byte offsets of little-endian words, from intel-npu-smi in Intel's linux-npu-driver.
struct PmtLayout {
  std::string_view guid;
  size_t energy;
  size_t temperature;
  size_t work_point;
  std::optional<double> hertz_per_step;
  double joules_per_count = 1.0 / 16384;
};

namespace {

// A step of the work point is 50 MHz of the PLL, which Linux's ivpu_hw_btrs.c divides down to the
// NPU's clock. Arrow Lake has no clock here, because the kernel and Intel's tool disagree on it.
constexpr PmtLayout kLayouts[] = {
    {"0x130670b2", 0x628, 0x98, 0x68, 50e6 * 2 / 3},  // Meteor Lake
    {"0x1306a0b2", 0x628, 0x98, 0x68},                // Arrow Lake
    {"0x1306a0b3", 0x628, 0x98, 0x68},
    {"0x1306a0b4", 0x628, 0x98, 0x68},
    {"0x3072005", 0x5d0, 0x70, 0x18, 50e6 / 2},                 // Lunar Lake
    {"0x3086000", 0x670, 0x78, 0x18, 50e6 / 2},                 // Panther Lake
    {"0x308d000", 0x670, 0x78, 0x18, 50e6 / 2, 100.0 / 16384},  // Wildcat Lake
};

constexpr char kFolder[] = "/sys/class/intel_pmt";

// Far above any NPU's power, but low enough that a counter reset is not mistaken for a wrap.
constexpr double kMaxWatts = 200;

uint64_t LittleEndian(std::string_view bytes) {
  uint64_t value = 0;
  for (size_t i = bytes.size(); i > 0; --i) {
    value = (value << 8U) | static_cast<unsigned char>(bytes[i - 1]);
  }
  return value;
}

}  // namespace

absl::Status NpuPmt::Discover(Os& os) {
  absl::Status failure;
  std::vector<std::string> unknown;
  for (const ClassDevice& region : ListClassDevices(os, kFolder, "telem", failure, "guid")) {
    folder_ = region.folder;
    layout_ = std::find_if(std::begin(kLayouts), std::end(kLayouts),
                           [&](const PmtLayout& layout) { return layout.guid == region.name; });
    if (layout_ != std::end(kLayouts)) return absl::OkStatus();
    unknown.push_back(region.name);
  }
  if (!failure.ok()) return failure;
  return absl::NotFoundError(absl::StrCat(kFolder, " has no known PMT id",
                                          unknown.empty() ? "" : ", only ",
                                          absl::StrJoin(unknown, ", ")));
}

absl::StatusOr<NpuTelemetry> NpuPmt::Read(Os& os) {
  // The folder's number may now belong to another region, such as a GPU's, which a read would wake.
  const bool moved = found_.ok() && layout_ != nullptr &&
                     OrEmpty(ReadWord(os, folder_ + "/guid")) != layout_->guid;
  if (discovery_.Due(os.Now()) || moved) found_ = Discover(os);
  if (!found_.ok()) return found_;
  // Read from the start and in whole words, as Intel's tool does. The energy is the last field.
  const std::string path = folder_ + "/telem";
  const size_t length = layout_->energy + 8;
  const absl::StatusOr<std::string> read = os.Read(path, 0, length);
  if (!read.ok()) return read.status();
  if (read->size() < length) return ParseError(path, "the file is too short");
  const std::string_view bytes = *read;
  const uint64_t energy = LittleEndian(bytes.substr(layout_->energy, 4));
  // A device that does not respond reads as all ones.
  if (energy == UINT32_MAX) return ParseError(path, "the energy counter is invalid");

  NpuTelemetry telemetry{
      .energy = {energy, os.Now(), EnergyRule(layout_->joules_per_count, uint64_t{1} << 32U)}};
  if (layout_->hertz_per_step) {
    telemetry.hertz = static_cast<double>(LittleEndian(bytes.substr(layout_->work_point, 1))) *
                      *layout_->hertz_per_step;
  }
  telemetry.energy.rule.max_per_second = kMaxWatts;
  const uint64_t celsius = LittleEndian(bytes.substr(layout_->temperature + 5, 1));
  if (celsius > 0 && celsius <= 150) telemetry.celsius = celsius;
  return telemetry;
}

}  // namespace accelstat
