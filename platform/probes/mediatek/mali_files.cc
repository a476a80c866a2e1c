#include "platform/probes/mediatek/mali_files.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace accelstat::mediatek {
namespace {

std::optional<double> FromKilohertz(std::optional<uint64_t> kilohertz) {
  if (!kilohertz || *kilohertz > 5'000'000) return std::nullopt;
  return static_cast<double>(*kilohertz) * 1e3;
}

}  // namespace

std::optional<double> ParseLoad(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  std::vector<uint64_t> numbers = ParseNumbers(absl::StripSuffix(text, "%"));
  if (text.starts_with("ACTIVE=")) numbers = {NumberAfter(text, "ACTIVE=").value_or(UINT64_MAX)};
  if (numbers.size() != 1 && numbers.size() != 3) return std::nullopt;
  if (*std::max_element(numbers.begin(), numbers.end()) > 100) return std::nullopt;
  return static_cast<double>(numbers.front()) / 100;
}

// The index of the operating point comes first.
std::optional<double> ParseGedFrequency(std::string_view text) {
  const std::vector<uint64_t> numbers = ParseNumbers(text);
  return numbers.size() == 2 ? FromKilohertz(numbers[1]) : std::nullopt;
}

std::optional<double> ParseGpufreqStatus(std::string_view text) {
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    if (line.starts_with("[GPU") && absl::StrContains(line, "OPP]")) {
      return FromKilohertz(NumberAfter(line, " Freq:"));
    }
  }
  return std::nullopt;
}

std::optional<double> ParseTopOperatingPoint(std::string_view text) {
  std::optional<double> top;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    top = std::max(top, FromKilohertz(NumberAfter(line, "] freq =")));
  }
  return top;
}

mali::BoardFiles MaliFiles(bool may_read_proc) {
  const auto load_files = [may_read_proc](const std::string& folder) {
    std::vector<NumberFile> files = {{"/sys/kernel/ged/hal/gpu_utilization", ParseLoad},
                                     {"/sys/kernel/debug/ged/hal/gpu_utilization", ParseLoad},
                                     {"/sys/module/ged/parameters/gpu_loading", ParseLoad},
                                     {mali::kDvfsCounters}};
    if (!folder.empty()) files.insert(files.begin(), {folder + "/gpu_utilization", ParseLoad});
    for (const char* path : {"/proc/mtk_mali/utilization", "/proc/mtk_mali/gpu_utilization"}) {
      if (may_read_proc) files.emplace_back() = {path, ParseLoad};
    }
    return files;
  };
  constexpr char kTryProc[] =
      "If /proc/mtk_mali exists, try --intrusive=mali_proc, which disturbs the GPU's governor.";
  return {.load = load_files,
          .if_no_load = may_read_proc ? "" : kTryProc,
          // GED sets the clock without telling devfreq. The misspelt file name is the driver's.
          .clock = {{"/sys/kernel/ged/hal/current_freqency", ParseGedFrequency},
                    {"/sys/kernel/debug/ged/hal/current_freqency", ParseGedFrequency},
                    {"/proc/gpufreqv2/gpufreq_status", ParseGpufreqStatus}},
          .max_clock = NumberFile{"/proc/gpufreq/gpufreq_opp_dump", ParseTopOperatingPoint},
          .memory = {"/proc/mtk_mali/gpu_memory", mali::kMemoryFile}};
}

}  // namespace accelstat::mediatek
