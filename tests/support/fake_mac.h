// Fakes of Apple's libraries, with the same C functions, that track every object they return.
// Offsets and constants are repeated here, so that a mistake in the product's copy fails a test.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "platform/probes/apple/macos/queries.h"
#include "util/value_tree.h"

namespace accelstat {

// Only one may exist at a time. Using a released object or one of the wrong type fails the test,
// as does leaking one. Times are in ticks of 125/3 ns.
struct FakeMac {
  struct Channel {
    std::string name;
    std::string unit;
    int64_t value = 0;
    uint64_t updated = 0;
    std::vector<std::pair<std::string, int64_t>> states;
  };
  struct Entry {
    std::string type;
    std::string name;
    uint64_t id = 0;
    std::map<std::string, ValueTree> properties;
    std::vector<Entry> children;
  };
  struct Process {
    std::string name;
    uint64_t coalition = 1;
    uint64_t started_seconds = 100;
    uint32_t uid = 501;
    uint64_t user_ticks = 0;
    uint64_t neural_bytes = 0;
    std::vector<std::string> arguments;
  };

  FakeMac();
  FakeMac(const FakeMac&) = delete;
  FakeMac& operator=(const FakeMac&) = delete;
  ~FakeMac();

  SymbolFinder Finder();
  static std::vector<std::string> SymbolNames();

  // Returns the number of objects, ports, arrays and tokens that have not been released.
  size_t Held() const;

  void SetText(const std::string& sysctl, const std::string& text) {
    sysctls[sysctl] = text + '\0';
  }
  template <typename... Numbers>
  void SetNumbers(const std::string& sysctl, Numbers... numbers) {
    sysctls[sysctl] = (std::string(reinterpret_cast<const char*>(&numbers), sizeof(numbers)) + ...);
  }

  uint64_t now = 24'000'000'000;
  std::set<std::string> missing;                         // Symbols.
  std::map<std::string, std::vector<Channel>> channels;  // By `group/subgroup`, or `group`.
  std::set<std::string> refused;                         // Subjects that refuse a subscription.
  std::set<std::string> dropped_if_merged;  // Subjects that a merged subscription omits.
  int samples_taken = 0;
  std::map<std::string, std::vector<Entry>> services;  // By the class that matches them.
  std::map<std::string, float> smc;
  std::map<std::string, double> hid;
  std::map<std::string, std::string> sysctls;
  std::vector<std::array<uint32_t, 4>> cpu_ticks;  // User, system, idle, nice.
  std::map<size_t, uint32_t> memory_pages;         // By byte offset.
  uint64_t thermal_level = 0;
  std::map<int, Process> processes;
  std::map<uint64_t, uint64_t> coalition_ticks;
  std::map<uint64_t, uint64_t> ane_nanojoules;  // By coalition.
  std::map<uint64_t, uint64_t> gpu_nanojoules;  // By coalition.
  size_t coalition_bytes = 352;
  int newest_usage_flavor = 6;
};

}  // namespace accelstat
