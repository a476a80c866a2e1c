#include "platform/probes/rockchip/load_files.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "util/parse.h"

namespace accelstat::rockchip {
namespace {

constexpr size_t kMaxNpuCores = 8;

// Parses the number at the start of `text`. Without its `unit`, the number may be cut off.
std::optional<double> ParsePercent(std::string_view text, char unit = '%') {
  const size_t end = text.find(unit);
  double percent = 0;
  if (end == std::string_view::npos || !absl::SimpleAtod(text.substr(0, end), &percent)) {
    return std::nullopt;
  }
  return percent >= 0 && percent <= 100 ? std::optional(percent / 100) : std::nullopt;
}

}  // namespace

std::optional<std::vector<std::optional<double>>> ParseNpuLoad(std::string_view text) {
  if (!absl::ConsumePrefix(&text, "NPU load:")) return std::nullopt;
  const std::vector<std::string_view> parts = absl::StrSplit(text, "Core");
  std::vector<std::optional<double>> loads;
  if (parts.size() == 1 && absl::StrContains(text, '%')) loads.push_back(ParsePercent(text));
  for (size_t i = 1; i < parts.size(); ++i) {
    const auto core = ParseInteger<size_t>(parts[i].substr(0, parts[i].find(':')));
    if (!core || *core >= kMaxNpuCores) continue;
    // This form is used only for two or more cores.
    loads.resize(std::max<size_t>({loads.size(), *core + 1, 2}));
    loads[*core] = ParsePercent(After(parts[i], ":").value_or(""));
  }
  if (loads.empty()) return std::nullopt;
  return loads;
}

std::vector<CoreLoad> ParseMppLoad(std::string_view text) {
  std::vector<CoreLoad> cores;
  for (std::string_view line : absl::StrSplit(text, '\n')) {
    line = absl::StripAsciiWhitespace(line);
    const std::optional<std::string_view> load = After(line, " load:");
    if (!load) continue;
    cores.push_back({std::string(line.substr(0, line.find(' '))), ParsePercent(*load)});
  }
  return cores;
}

std::string_view WithoutRgaClients(std::string_view text) {
  size_t end = 0;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    const std::string_view words = absl::StripAsciiWhitespace(line);
    const auto starts = [&](std::string_view prefix) { return words.starts_with(prefix); };
    const auto prefixes = {"num of scheduler", "=====", "-----", "scheduler[", "load ="};
    if (std::none_of(prefixes.begin(), prefixes.end(), starts)) break;
    end += line.size() + 1;
  }
  return text.substr(0, end);
}

std::vector<CoreLoad> ParseRgaLoad(std::string_view text) {
  std::vector<CoreLoad> cores;
  for (std::string_view line : absl::StrSplit(WithoutRgaClients(text), '\n')) {
    line = absl::StripAsciiWhitespace(line);
    if (line.starts_with("scheduler[")) {
      cores.push_back({std::string(After(line, "]: ").value_or(""))});
    }
    if (absl::ConsumePrefix(&line, "load =") && !cores.empty()) {
      cores.back().ratio = ParsePercent(line);
    }
  }
  return cores;
}

std::optional<double> ParseDevfreqLoad(std::string_view text) { return ParsePercent(text, '@'); }

}  // namespace accelstat::rockchip
