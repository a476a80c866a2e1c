// What the fuzzer can be aimed at. A target fails by crashing.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace accelstat::fuzz {

struct Target {
  std::string_view name;
  void (*run)(std::string_view input);
  // Shell patterns from the top of the checkout. tests/fuzz/seeds/NAME-* are seeds too.
  std::string_view seeds;
};

// What kernels and vendors' tools write.
std::vector<Target> MachineTargets();
// What users type and bring.
std::vector<Target> UserTargets();

void Require(bool holds, std::string_view promise);

// The path of a file in memory that holds `bytes` until the next call.
std::string FileWith(std::string_view bytes);

}  // namespace accelstat::fuzz
