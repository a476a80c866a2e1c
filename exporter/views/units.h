// Formats numbers with their units for display. An unknown value is a dash.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "exporter/views/layout.h"
#include "metrics/snapshot.h"

namespace accelstat {

// Every view shows a lower load as idle. LEAST_LOAD in web/figures.js must match.
inline constexpr double kLeastLoad = 0.0001;

std::string Percent(std::optional<double> ratio);
std::string Seconds(double seconds);
std::string Bytes(std::optional<uint64_t> bytes);
std::string BytesOf(std::optional<uint64_t> used, std::optional<uint64_t> total);  // 1.5/16 GiB
std::string_view LocationLabel(Location location);
std::string Watts(std::optional<double> watts);
std::string GigabytesPerSecond(double bytes_per_second);
std::string Megahertz(std::optional<double> hertz);
std::string Celsius(std::optional<double> celsius, Charset charset);

}  // namespace accelstat
