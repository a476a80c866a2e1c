#include "platform/probes/mediatek/sources.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "metrics/readings.h"
#include "metrics/source.h"
#include "platform/os/files.h"

namespace accelstat::mediatek {

std::string Quote(std::string_view text) {
  constexpr size_t kQuotedBytes = 100;
  constexpr size_t kAddressDigits = 8;
  text = absl::StripAsciiWhitespace(text);
  std::string quoted;
  while (!text.empty() && quoted.size() < kQuotedBytes) {
    const size_t run = std::min(text.find_first_not_of("0123456789abcdefABCDEF"), text.size());
    const std::string_view piece = text.substr(0, std::max<size_t>(run, 1));
    absl::StrAppend(&quoted, run >= kAddressDigits ? "<masked>" : piece == "\n" ? " " : piece);
    text.remove_prefix(piece.size());
  }
  return absl::StrCat("'", quoted, text.empty() ? "'" : "...'");
}

absl::Status Unparsed(std::string_view path, std::string_view text) {
  return ParseError(path, Quote(text));
}

Source DiagnoseOnBoard(std::string name, const absl::Status& status, std::string_view gives,
                       std::string_view if_absent, std::string bus_id) {
  Source source =
      Diagnose(std::move(name), status, {gives, if_absent, kRootCure}, std::move(bus_id));
  if (absl::IsDataLoss(status)) source.cure = "Please report this line, with the board and image.";
  return source;
}

absl::StatusOr<std::vector<std::string>> FindEnding(Os& os, const std::string& folder,
                                                    std::initializer_list<std::string_view> ends) {
  absl::StatusOr<std::vector<std::string>> names = os.List(folder);
  if (!names.ok()) return names;
  std::sort(names->begin(), names->end());
  std::vector<std::string> paths;
  for (const std::string_view end : ends) {
    for (const std::string& name : *names) {
      if (name.ends_with(end)) paths.push_back(absl::StrCat(folder, "/", name));
    }
  }
  if (!paths.empty()) return paths;
  return absl::NotFoundError(absl::StrCat(folder, " has no *", absl::StrJoin(ends, " or *")));
}

std::optional<uint64_t> NumberAfter(std::string_view text, std::string_view label) {
  const size_t at = text.find(label);
  if (at == std::string_view::npos) return std::nullopt;
  text.remove_prefix(std::min(text.find_first_not_of(' ', at + label.size()), text.size()));
  return ParseInteger(text.substr(0, text.find_first_not_of("0123456789")));
}

std::vector<uint64_t> Numbers(std::string_view text) {
  std::vector<uint64_t> numbers;
  for (const std::string_view word :
       absl::StrSplit(text, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty())) {
    const std::optional<uint64_t> number = ParseInteger(word);
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

absl::StatusOr<Clock> ReadDevfreq(Os& os, const std::string& folder) {
  constexpr uint64_t kMaxHertz = 20'000'000'000;
  const absl::StatusOr<uint64_t> hertz = ReadNumber(os, folder + "/cur_freq", kMaxHertz);
  if (!hertz.ok()) return hertz.status();
  if (*hertz == 0) return absl::NotFoundError(folder + " has had no frequency set yet");
  Clock clock{.hertz = static_cast<double>(*hertz)};
  for (const uint64_t step : Numbers(OrEmpty(ReadFile(os, folder + "/available_frequencies")))) {
    if (step > kMaxHertz) continue;
    clock.max_hertz = std::max(clock.max_hertz.value_or(0), static_cast<double>(step));
  }
  return clock;
}

void ThermalZones::Find(Os& os) {
  constexpr char kFolder[] = "/sys/class/thermal";
  paths_.clear();
  why_none_ = absl::NotFoundError(absl::StrCat("no thermal zone is named ", prefixes_.front()));
  const absl::StatusOr<std::vector<std::string>> zones = ListNumbered(os, kFolder, "thermal_zone");
  KeepWorst(why_none_, zones.status());
  for (const std::string& zone : OrEmpty(zones)) {
    const std::string folder = absl::StrCat(kFolder, "/", zone);
    const absl::StatusOr<std::string> type = ReadWord(os, folder + "/type");
    if (absl::IsPermissionDenied(type.status())) why_none_ = type.status();
    for (const std::string_view prefix : prefixes_) {
      if (type.ok() && type->starts_with(prefix)) paths_[*type] = folder + "/temp";
    }
  }
}

absl::StatusOr<Gauges> ThermalZones::Read(Os& os) const {
  Gauges temperatures;
  absl::Status failure = why_none_;
  for (const auto& [type, path] : paths_) {
    const absl::StatusOr<double> celsius = ReadCelsius(os, path);
    if (celsius.ok()) temperatures[type] = *celsius;
    failure = absl::IsPermissionDenied(celsius.status())
                  ? celsius.status()
                  : absl::NotFoundError(type + " gives none now, as when it is powered down");
  }
  if (temperatures.empty()) return failure;
  return temperatures;
}

}  // namespace accelstat::mediatek
