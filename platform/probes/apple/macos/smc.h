// Reads the sensors of the System Management Controller (SMC).
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "platform/probes/apple/macos/io_registry.h"
#include "platform/probes/apple/macos/mach.h"

namespace accelstat::mac {

// Never writes to the SMC. Thread-safe.
class Smc {
 public:
  // The struct that the driver uses for both requests and responses.
  struct Message {
    uint32_t key = 0;
    std::array<uint8_t, 24> version_and_limits{};
    uint32_t size = 0;
    uint32_t type = 0;
    uint32_t attributes = 0;
    uint8_t result = 0;
    uint8_t status = 0;
    uint8_t command = 0;
    uint32_t index = 0;
    std::array<char, 32> data{};
  };

  Smc(const SymbolFinder& finder, const IoRegistry& registry, const Mach& mach)
      : registry_(registry), mach_(mach), calls_(finder, kIoKitPath) {}
  Smc(const Smc&) = delete;
  Smc& operator=(const Smc&) = delete;
  ~Smc();

  // See mac_topic::kSmc. Supports only the keys that start with T, which are temperatures.
  absl::StatusOr<ValueTree> Read(const std::string& prefix);

 private:
  struct Calls : Symbols {
    using Symbols::Symbols;
    int (*open)(uint32_t service, uint32_t task, uint32_t type, uint32_t*) = Find("IOServiceOpen");
    int (*close)(uint32_t) = Find("IOServiceClose");
    int (*call)(uint32_t, uint32_t selector, const void*, size_t, void*,
                size_t*) = Find("IOConnectCallStructMethod");
  };

  absl::Status Open();
  std::optional<Message> Call(const Message& request) const;
  std::optional<Message> Value(const Message& info) const;

  const IoRegistry& registry_;
  const Mach& mach_;
  const Calls calls_;
  std::mutex mutex_;
  absl::Status opened_;
  uint32_t connection_ = 0;
  std::map<std::string, Message> floats_;  // Key info, by key name.
};

}  // namespace accelstat::mac
