#include "exporter/views/units.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace accelstat {
namespace {

constexpr std::string_view kByteUnits[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};

// Returns the index of the smallest unit in which `bytes` has at most three digits.
int UnitFor(uint64_t bytes) {
  int unit = 0;
  while (std::ldexp(static_cast<double>(bytes), -10 * unit) >= 999.5) ++unit;
  return unit;
}

std::string InUnit(uint64_t bytes, int unit) {
  const double value = std::ldexp(static_cast<double>(bytes), -10 * unit);
  return absl::StrFormat("%.*f", unit > 0 && value < 99.95 ? 1 : 0, value);
}

}  // namespace

std::string Percent(std::optional<double> ratio) {
  if (!ratio) return "-";
  // Never round a little work down to 0%: users want to know whether the device is used at all.
  if (*ratio >= kLeastLoad && *ratio < 0.0095)
    return absl::StrFormat("%.1f%%", std::max(*ratio * 100, 0.1));
  return absl::StrFormat("%.0f%%", *ratio * 100);
}

std::string Seconds(double seconds) {
  const bool micro = seconds > 0 && seconds < 0.0009995;
  const bool milli = seconds > 0 && seconds < 0.9995;
  const double value = seconds * (micro ? 1e6 : milli ? 1e3 : 1);
  const int decimals = value == 0 || value >= 99.95 ? 0 : value >= 9.995 || micro ? 1 : 2;
  return absl::StrFormat("%.*f %s", decimals, value, micro ? "µs" : milli ? "ms" : "s");
}

std::string Bytes(std::optional<uint64_t> bytes) {
  if (!bytes) return "-";
  const int unit = UnitFor(*bytes);
  return absl::StrCat(InUnit(*bytes, unit), " ", kByteUnits[unit]);
}

std::string BytesOf(std::optional<uint64_t> used, std::optional<uint64_t> total) {
  if (!total) return Bytes(used);
  // Stop at GiB, because in TiB a large machine's usage would read 0.0.
  const int unit = std::min(UnitFor(*total), 3);
  return absl::StrCat(used ? InUnit(*used, unit) : "-", "/", InUnit(*total, unit), " ",
                      kByteUnits[unit]);
}

std::string_view LocationLabel(Location location) {
  return location == Location::kUnknown ? "other" : Name(location);
}

std::string Watts(std::optional<double> watts) {
  return watts ? absl::StrFormat("%.*f W", *watts < 99.95 ? 1 : 0, *watts) : "-";
}

std::string GigabytesPerSecond(double bytes_per_second) {
  return absl::StrFormat("%.1f GB/s", bytes_per_second / 1e9);
}

std::string Megahertz(std::optional<double> hertz) {
  return hertz ? absl::StrFormat("%.0f MHz", *hertz / 1e6) : "-";
}

std::string Celsius(std::optional<double> celsius, Charset charset) {
  if (!celsius) return "-";
  return absl::StrFormat("%.0f%sC", *celsius, charset == Charset::kUtf8 ? "°" : " ");
}

}  // namespace accelstat
