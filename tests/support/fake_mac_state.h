// State shared by the files that implement the fake libraries.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "tests/support/fake_mac.h"

namespace accelstat::fake_mac {

using Ref = const void*;
using SymbolTable = std::map<std::string, void*>;

enum Type : unsigned long { kString = 7, kNumber, kData, kArray, kDictionary, kOpaque };

// A CoreFoundation object, which owns its items.
struct Object {
  Type type = kOpaque;
  ValueTree value;
  std::vector<Ref> items;  // Of a dictionary: key, value, key, value...
  const FakeMac::Channel* channel = nullptr;
  int references = 1;
};

struct State {
  FakeMac* mac = nullptr;
  std::map<Ref, std::unique_ptr<Object>> objects;
  std::map<uint32_t, std::vector<const FakeMac::Entry*>>
      ports;  // One entry, or those left to iterate.
  uint32_t last_port = 0;
  std::map<uintptr_t, std::vector<uint32_t>> arrays;
  int tokens = 0;
};
State& Current();

Ref Create(Object object);
Ref Create(const ValueTree& value);
Ref CreateDictionary(const std::map<std::string, Ref>& owned);
Object& Use(Ref object, Type type);
void Release(Ref object);

template <typename Lambda>
void* Function(Lambda lambda) {
  return reinterpret_cast<void*>(+lambda);
}

SymbolTable CoreFoundationSymbols();
SymbolTable IoReportSymbols();
SymbolTable IoKitSymbols();
SymbolTable SystemSymbols();

}  // namespace accelstat::fake_mac
