#include "platform/probes/intel/pmt.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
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

// A step of the work point is 50 MHz of the PLL, which ivpu_hw_btrs.c in Linux divides down to the
// NPU's clock. For Arrow Lake the kernel and Intel's tool divide differently, so it gets none.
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

// Far above any NPU's. A restart of the count must not pass for a wrap.
constexpr double kMaxWatts = 200;

uint64_t Unsigned(std::string_view bytes) {
  uint64_t value = 0;
  for (size_t i = bytes.size(); i > 0; --i) {
    value = (value << 8U) | static_cast<unsigned char>(bytes[i - 1]);
  }
  return value;
}

}  // namespace

absl::Status NpuPmt::Find(Os& os) {
  const absl::StatusOr<std::vector<std::string>> names = ListNumbered(os, kFolder, "telem");
  if (!names.ok()) return names.status();
  absl::Status failure;
  std::vector<std::string> unknown;
  for (const std::string& name : *names) {
    const absl::StatusOr<std::string> guid =
        ReadWord(os, absl::StrCat(kFolder, "/", name, "/guid"));
    KeepWorst(failure, guid.status());
    if (!guid.ok()) continue;
    layout_ = std::find_if(std::begin(kLayouts), std::end(kLayouts),
                           [&](const PmtLayout& layout) { return layout.guid == *guid; });
    path_ = absl::StrCat(kFolder, "/", name, "/telem");
    if (layout_ != std::end(kLayouts)) return absl::OkStatus();
    unknown.push_back(*guid);
  }
  if (!failure.ok()) return failure;
  return absl::NotFoundError(absl::StrCat(kFolder, " has no PMT id that is known",
                                          unknown.empty() ? "" : ", only ",
                                          absl::StrJoin(unknown, ", ")));
}

absl::StatusOr<NpuTelemetry> NpuPmt::Read(Os& os) {
  // Its number may have gone to another region, even to a GPU's, which a read would wake.
  const bool moved =
      found_.ok() && layout_ != nullptr &&
      OrEmpty(ReadWord(os, path_.substr(0, path_.rfind('/')) + "/guid")) != layout_->guid;
  if (finding_.Due(os.Now()) || moved) found_ = Find(os);
  if (!found_.ok()) return found_;
  // From the start and in whole words, as the vendor's tool reads it. Energy comes last.
  const size_t length = layout_->energy + 8;
  const absl::StatusOr<std::string> read = os.Read(path_, 0, length);
  if (!read.ok()) return read.status();
  if (read->size() < length) return ParseError(path_, "it is too short");
  const std::string_view bytes = *read;
  const uint64_t energy = Unsigned(bytes.substr(layout_->energy, 4));
  // A device that does not answer reads as all ones.
  if (energy == UINT32_MAX) return ParseError(path_, "it holds no energy");

  NpuTelemetry telemetry{
      .energy = {energy, os.Now(), EnergyRule(layout_->joules_per_count, uint64_t{1} << 32U)}};
  if (layout_->hertz_per_step) {
    telemetry.hertz = static_cast<double>(Unsigned(bytes.substr(layout_->work_point, 1))) *
                      *layout_->hertz_per_step;
  }
  telemetry.energy.rule.max_per_second = kMaxWatts;
  const uint64_t celsius = Unsigned(bytes.substr(layout_->temperature + 5, 1));
  if (celsius > 0 && celsius <= 150) telemetry.celsius = celsius;
  return telemetry;
}

}  // namespace accelstat
