#include "platform/linux/proc_files.h"

#include <algorithm>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "util/parse.h"

namespace accelstat {
namespace {

// Requires the unit, because a line without it may be truncated.
std::optional<uint64_t> FindBytes(std::string_view text, std::string_view key) {
  constexpr uint64_t kMaxKibibytes = uint64_t{1} << 42U;
  std::string_view value = FindValue(text, key, ':').value_or("");
  if (!absl::ConsumeSuffix(&value, " kB")) return std::nullopt;
  const std::optional<uint64_t> kibibytes = ParseInteger(value);
  if (!kibibytes || *kibibytes > kMaxKibibytes) return std::nullopt;
  return *kibibytes * 1024;
}

}  // namespace

absl::StatusOr<std::vector<CpuTicks>> ParseProcStat(std::string_view text) {
  std::vector<CpuTicks> cpus;
  size_t columns = 0;
  while (absl::ConsumePrefix(&text, "cpu")) {
    const size_t end = text.find('\n');
    if (end == std::string_view::npos) return absl::DataLossError("the file is truncated");
    const std::string_view line = text.substr(0, end);
    text.remove_prefix(end + 1);
    if (line.starts_with(' ')) continue;

    const std::vector<std::string_view> words = absl::StrSplit(line, ' ', absl::SkipEmpty());
    if (cpus.empty()) columns = words.size();
    const absl::Status garbled = absl::DataLossError("the line of a CPU is garbled");
    if (words.size() != columns || columns < 5) return garbled;
    const std::optional<int> number = ParseInteger<int>(words[0]);
    if (!number || (!cpus.empty() && *number <= cpus.back().cpu)) return garbled;
    CpuTicks& cpu = cpus.emplace_back(CpuTicks{.cpu = *number});
    for (size_t i = 1; i < std::min(columns, kCpuModes.size() + 1); ++i) {
      const std::optional<uint64_t> ticks = ParseInteger(words[i]);
      if (!ticks) return garbled;
      cpu.by_mode.push_back(*ticks);
    }
  }
  if (cpus.empty()) return absl::DataLossError("no CPU is listed");
  if (text == "c" || text == "cp") return absl::DataLossError("the file is truncated");
  return cpus;
}

absl::StatusOr<MemInfo> ParseMemInfo(std::string_view text) {
  const std::optional<uint64_t> total = FindBytes(text, "MemTotal");
  if (!total || *total == 0) return absl::DataLossError("MemTotal is missing");
  MemInfo info{.total_bytes = *total, .available_bytes = FindBytes(text, "MemAvailable")};
  if (!FindValue(text, "MemAvailable", ':')) {
    const std::optional<uint64_t> free = FindBytes(text, "MemFree");
    const std::optional<uint64_t> buffers = FindBytes(text, "Buffers");
    const std::optional<uint64_t> cached = FindBytes(text, "Cached");
    info.available_estimated = free && buffers && cached;
    if (info.available_estimated) info.available_bytes = *free + *buffers + *cached;
  }
  if (info.available_bytes > total) info.available_bytes.reset();
  info.swap_total_bytes = FindBytes(text, "SwapTotal");
  const std::optional<uint64_t> swap_free = FindBytes(text, "SwapFree");
  if (info.swap_total_bytes && swap_free && *swap_free <= *info.swap_total_bytes) {
    info.swap_used_bytes = *info.swap_total_bytes - *swap_free;
  }
  return info;
}

absl::StatusOr<uint64_t> ParsePressure(std::string_view text) {
  constexpr std::string_view kKey = " total=";
  const size_t end = text.find('\n');
  const size_t key = text.find(kKey);
  if (text.starts_with("some ") && end != std::string_view::npos && key < end) {
    const size_t start = key + kKey.size();
    if (const auto total = ParseInteger(text.substr(start, end - start))) return *total;
  }
  return absl::DataLossError("the total for `some` is missing");
}

std::vector<uint64_t> ParseInterrupts(std::string_view text,
                                      const std::vector<std::string_view>& suffixes) {
  std::vector<uint64_t> sums;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    const auto matches = [&](std::string_view suffix) { return line.ends_with(suffix); };
    if (std::none_of(suffixes.begin(), suffixes.end(), matches)) continue;
    // A line has the interrupt's number and a colon, a count for each CPU, and then names.
    uint64_t& sum = sums.emplace_back();
    for (const std::string_view word :
         absl::StrSplit(line.substr(line.find(':') + 1), ' ', absl::SkipEmpty())) {
      const std::optional<uint32_t> count = ParseInteger<uint32_t>(word);
      if (!count) break;
      sum += *count;
    }
  }
  return sums;
}

}  // namespace accelstat
