// The fuzz targets. A target fails by crashing.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace accelstat::fuzz {

struct Target {
  std::string_view name;
  void (*run)(std::string_view input);
  // Globs, relative to the checkout. tests/fuzz/seeds/NAME-* are seeds too.
  std::string_view seeds;
};

// Returns the targets for input from kernels and vendor tools.
std::vector<Target> MachineTargets();
// Returns the targets for users' flags and files.
std::vector<Target> UserTargets();

void Require(bool holds, std::string_view invariant);

// Returns the path of an in-memory file that holds `bytes` until the next call.
std::string FileWith(std::string_view bytes);

}  // namespace accelstat::fuzz
