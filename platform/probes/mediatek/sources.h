// What the readers of a MediaTek chip share.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "metrics/snapshot.h"
#include "platform/os/files.h"
#include "platform/os/os.h"

namespace accelstat::mediatek {

inline constexpr std::string_view kRootCure =
    "Run as root: sudo accelstat. On Android: adb root, which needs a userdebug image.";

// The start of `text` in quotes, with whatever could be a kernel address masked.
std::string Quote(std::string_view text);

// The error for a file in an unknown format, which quotes it.
absl::Status Unparsed(std::string_view path, std::string_view text);

// Reads a file and hands it to a parser that returns an optional.
template <typename Value>
absl::StatusOr<Value> ReadAs(Os& os, const std::string& path,
                             std::optional<Value> (*parse)(std::string_view),
                             size_t limit = kSmallFileBytes) {
  const absl::StatusOr<std::string> text = ReadFile(os, path, limit);
  if (!text.ok()) return text.status();
  if (std::optional<Value> value = parse(*text)) return *std::move(value);
  return Unparsed(path, *text);
}

// As Diagnose(), with the cures of a board.
Source DiagnoseOnBoard(std::string name, const absl::Status& status, std::string_view gives,
                       std::string_view if_absent, std::string bus_id);

// The paths in `folder` whose names end in one of `ends`, in order. NotFound if there are none.
absl::StatusOr<std::vector<std::string>> FindEnding(Os& os, const std::string& folder,
                                                    std::initializer_list<std::string_view> ends);

// The number that follows `label` in `text`, after any spaces.
std::optional<uint64_t> NumberAfter(std::string_view text, std::string_view label);

// The words of `text`, if each is a number. Else none.
std::vector<uint64_t> Numbers(std::string_view text);

// A devfreq device's cur_freq, and the highest of its available_frequencies.
absl::StatusOr<Clock> ReadDevfreq(Os& os, const std::string& folder);

// The thermal zones whose type starts with one of some prefixes.
class ThermalZones {
 public:
  explicit ThermalZones(std::vector<std::string_view> prefixes) : prefixes_(std::move(prefixes)) {}

  void Find(Os& os);
  absl::StatusOr<Gauges> Read(Os& os) const;

 private:
  std::vector<std::string_view> prefixes_;
  absl::Status why_none_;
  std::map<std::string, std::string> paths_;  // By type.
};

}  // namespace accelstat::mediatek
