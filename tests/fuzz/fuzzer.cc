// Usage: `fuzzer --target=NAME`, plus libFuzzer's arguments. Without a target, lists the targets
// and their seeds.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <random>
#include <span>

#include "absl/strings/strip.h"
#include "tests/fuzz/targets.h"

namespace accelstat::fuzz {
namespace {

Target selected_target;

void SelectTarget(std::span<char*> arguments) {
  std::string_view name;
  for (std::string_view argument : arguments) {
    if (absl::ConsumePrefix(&argument, "--target=")) name = argument;
  }
  std::string list;
  for (const std::vector<Target>& targets : {MachineTargets(), UserTargets()}) {
    for (const Target& target : targets) {
      if (target.name == name) selected_target = target;
      list.append(target.name).append(" ").append(target.seeds).append("\n");
    }
  }
  if (selected_target.run != nullptr) return;
  std::cout << list << std::flush;
  std::_Exit(name.empty() ? 0 : 2);
}

// Replaces one number or string with an extreme value. Random byte mutations usually break the
// syntax, so they rarely reach the code that uses the values.
void InsertExtremeValue(std::string& text, std::minstd_rand& random) {
  constexpr const char* kNumbers[] = {"0",
                                      "-1",
                                      "65536",
                                      "2147483647",
                                      "4294967295",
                                      "1e-300",
                                      "9223372036854775807",
                                      "18446744073709551615",
                                      "1e308"};
  constexpr const char* kTexts[] = {"",          "\\u001b[2J",   "\\n", "\\\"",
                                    "</script>", "\u65e5\u672c", "=,"};
  constexpr char kNumberBytes[] = "0123456789.";
  const size_t from = random() % (text.size() + 1);
  if (random() % 4 > 0) {
    const size_t digit = text.find_first_of("0123456789", from);
    if (digit == std::string::npos) return;
    const size_t start = text.find_last_not_of(kNumberBytes, digit) + 1;
    text.replace(start, text.find_first_not_of(kNumberBytes, digit) - start,
                 kNumbers[random() % std::size(kNumbers)]);
  } else if (const size_t at = text.find(":\"", from); at != std::string::npos) {
    text.replace(at + 2, text.find('"', at + 2) - at - 2, kTexts[random() % std::size(kTexts)]);
  }
}

}  // namespace

void Require(bool holds, std::string_view invariant) {
  if (holds) return;
  std::cerr << "Invariant violated: " << invariant << '\n';
  std::abort();
}

std::string FileWith(std::string_view bytes) {
  static const int file = memfd_create("input", MFD_CLOEXEC);
  Require(
      ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
      "the input can be put in a file");
  return "/proc/self/fd/" + std::to_string(file);
}

}  // namespace accelstat::fuzz

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  accelstat::fuzz::SelectTarget({*arguments, static_cast<size_t>(*count)});
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  accelstat::fuzz::selected_target.run({reinterpret_cast<const char*>(data), size});
  return 0;
}

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  std::minstd_rand random(seed);
  if (random() % 3 == 0) return LLVMFuzzerMutate(data, size, max_size);
  std::string text(reinterpret_cast<const char*>(data), size);
  for (size_t left = 1 + random() % 6; left > 0; --left)
    accelstat::fuzz::InsertExtremeValue(text, random);
  return text.copy(reinterpret_cast<char*>(data), max_size);
}
