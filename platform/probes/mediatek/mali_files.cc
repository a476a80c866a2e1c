#include "platform/probes/mediatek/mali_files.h"

#include <algorithm>
#include <climits>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "platform/probes/mediatek/sources.h"

namespace accelstat::mediatek {
namespace {

std::optional<double> FromKilohertz(std::optional<uint64_t> kilohertz) {
  if (!kilohertz || *kilohertz > 5'000'000) return std::nullopt;
  return static_cast<double>(*kilohertz) * 1e3;
}

}  // namespace

std::optional<double> ParseLoad(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  std::vector<uint64_t> numbers = Numbers(absl::StripSuffix(text, "%"));
  if (text.starts_with("ACTIVE=")) numbers = {NumberAfter(text, "ACTIVE=").value_or(UINT64_MAX)};
  if (numbers.size() != 1 && numbers.size() != 3) return std::nullopt;
  if (*std::max_element(numbers.begin(), numbers.end()) > 100) return std::nullopt;
  return static_cast<double>(numbers.front()) / 100;
}

std::optional<DvfsTimes> ParseDvfsTimes(std::string_view text) {
  const std::optional<uint64_t> busy = NumberAfter(text, "busy_time:");
  const std::optional<uint64_t> idle = NumberAfter(text, "idle_time:");
  if (!busy || !idle || std::max(*busy, *idle) > UINT32_MAX) return std::nullopt;
  return DvfsTimes{static_cast<uint32_t>(*busy), static_cast<uint32_t>(*idle)};
}

// The index of the operating point comes first.
std::optional<double> ParseGedFrequency(std::string_view text) {
  const std::vector<uint64_t> numbers = Numbers(text);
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

// A line for the device with its pages, then one for each context with its pages and process.
std::optional<GpuPages> ParseGpuMemory(std::string_view text) {
  std::optional<GpuPages> pages;
  for (std::string_view line : absl::StrSplit(text, '\n', absl::SkipWhitespace())) {
    line = absl::StripAsciiWhitespace(line);
    const std::vector<uint64_t> numbers =
        Numbers(line.substr(std::min(line.find(' '), line.size())));
    if (numbers.empty() || numbers[0] > UINT32_MAX) continue;
    if (line.starts_with("mali") && numbers.size() == 1 && !pages) pages = GpuPages{numbers[0]};
    if (line.starts_with("kctx-") && numbers.size() == 2 && pages && numbers[1] <= INT_MAX) {
      pages->by_process[static_cast<int>(numbers[1])] += numbers[0];
    }
  }
  return pages;
}

}  // namespace accelstat::mediatek
