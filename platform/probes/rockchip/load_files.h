// Parses the load files of Rockchip's kernels. Loads are ratios from 0 to 1. A load that is missing
// or over 100 % is empty.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace accelstat::rockchip {

// Parses rknpu/load into a load for each core. rknpu_debugger.c writes `NPU load: 48%` for one
// core, and `NPU load:  Core0: 86%, Core1:  4%,` for several. Returns nothing if it finds no core.
std::optional<std::vector<std::optional<double>>> ParseNpuLoad(std::string_view text);

struct CoreLoad {
  std::string name;
  std::optional<double> ratio;
};

// Parses /proc/mpp_service/load, which mpp_service.c writes with a line for each core:
// `fdc38100.rkvdec-core  load:  17.41% utilization:  17.09%`.
std::vector<CoreLoad> ParseMppLoad(std::string_view text);

// Returns the part of rkrga/load before its list of clients. That list holds whole command lines,
// and so may hold a camera's password.
std::string_view WithoutRgaClients(std::string_view text);

// Parses rkrga/load, in which rga_debugger.c writes `scheduler[0]: rga3_core0` and then `load =
// 42%`.
std::vector<CoreLoad> ParseRgaLoad(std::string_view text);

// Parses a devfreq device's load: `37@800000000Hz`.
std::optional<double> ParseDevfreqLoad(std::string_view text);

}  // namespace accelstat::rockchip
