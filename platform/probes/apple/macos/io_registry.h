// Reads the I/O registry, IOKit's tree of drivers and their clients.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "platform/probes/apple/macos/core_foundation.h"

namespace accelstat::mac {

// Thread-safe.
class IoRegistry {
 public:
  // Owns a handle to a service or an iterator. 0 is the null handle.
  class Object {
   public:
    Object(uint32_t id, int (*release)(uint32_t)) : id_(id), release_(release) {}
    Object(Object&& other) noexcept : id_(std::exchange(other.id_, 0)), release_(other.release_) {}
    Object& operator=(Object&&) = delete;
    ~Object() {
      if (id_ != 0) release_(id_);
    }

    uint32_t id() const { return id_; }

   private:
    uint32_t id_;
    int (*release_)(uint32_t);
  };

  IoRegistry(const SymbolFinder& finder, const CoreFoundation& cf)
      : cf_(cf), calls_(finder, kIoKitPath) {}

  // Returns the services of class `type`, or NotFound if there are none.
  absl::StatusOr<std::vector<Object>> Match(const std::string& type) const;
  std::string NameOf(const Object& entry) const;

  // See mac_topic::kServices and kClients.
  absl::StatusOr<ValueTree> Query(const LibraryQuery& query) const;

 private:
  // From IOKitLib.h.
  struct Calls : Symbols {
    using Symbols::Symbols;
    CfRef (*matching)(const char*) = Find("IOServiceMatching");
    int (*match)(uint32_t port, CfRef consumed, uint32_t*) = Find("IOServiceGetMatchingServices");
    int (*children)(uint32_t, const char* plane,
                    uint32_t*) = Find("IORegistryEntryGetChildIterator");
    uint32_t (*next)(uint32_t) = Find("IOIteratorNext");
    int (*release)(uint32_t) = Find("IOObjectRelease");
    int (*type)(uint32_t, char*) = Find("IOObjectGetClass");
    int (*name)(uint32_t, char*) = Find("IORegistryEntryGetName");
    int (*id)(uint32_t, uint64_t*) = Find("IORegistryEntryGetRegistryEntryID");
    CfRef (*property)(uint32_t, CfRef key, CfRef,
                      uint32_t) = Find("IORegistryEntryCreateCFProperty");
  };

  std::vector<Object> CollectEntries(uint32_t iterator) const;
  ValueTree Describe(const Object& entry, const std::vector<std::string>& keys) const;
  void AddDescendants(const Object& entry, const std::vector<std::string>& keys, int levels,
                      ValueTree::Array& found) const;

  const CoreFoundation& cf_;
  const Calls calls_;
};

}  // namespace accelstat::mac
