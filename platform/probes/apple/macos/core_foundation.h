// Manages the ownership of CoreFoundation objects and converts them to plain values.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "platform/probes/apple/macos/queries.h"
#include "util/value_tree.h"

namespace accelstat::mac {

using CfRef = const void*;
using CfIndex = long;
using CfTypeId = unsigned long;

// Owns the result of a Create or Copy function. Unlike CFRelease, it accepts null.
using CfOwned = std::unique_ptr<const void, void (*)(CfRef)>;

struct CoreFoundation : Symbols {
  static constexpr uint32_t kUtf8 = 0x08000100;
  static constexpr CfIndex kInt32 = 3;
  static constexpr CfIndex kInt64 = 4;
  static constexpr CfIndex kFloat64 = 6;

  explicit CoreFoundation(const SymbolFinder& finder) : Symbols(finder, kCoreFoundationPath) {}

  CfOwned Own(CfRef object) const { return {object, release}; }
  CfOwned String(const std::string& text) const;

  // These return an empty result for null or for an object of the wrong type.
  bool Is(CfRef object, CfTypeId (*type)()) const;
  std::string Text(CfRef string) const;
  std::vector<CfRef> Items(CfRef array) const;
  CfRef Lookup(CfRef dictionary, const CfOwned& key) const;
  ValueTree Convert(CfRef object, int depth = 0) const;

  void (*release)(CfRef) = Find("CFRelease");
  CfTypeId (*type_of)(CfRef) = Find("CFGetTypeID");

  CfTypeId (*string_type)() = Find("CFStringGetTypeID");
  CfRef (*string_create)(CfRef, const char*, uint32_t) = Find("CFStringCreateWithCString");
  uint8_t (*string_get)(CfRef, char*, CfIndex, uint32_t) = Find("CFStringGetCString");

  CfTypeId (*number_type)() = Find("CFNumberGetTypeID");
  CfRef (*number_create)(CfRef, CfIndex, const void*) = Find("CFNumberCreate");
  uint8_t (*number_is_float)(CfRef) = Find("CFNumberIsFloatType");
  uint8_t (*number_get)(CfRef, CfIndex, void*) = Find("CFNumberGetValue");

  CfTypeId (*data_type)() = Find("CFDataGetTypeID");
  CfIndex (*data_length)(CfRef) = Find("CFDataGetLength");
  const uint8_t* (*data_bytes)(CfRef) = Find("CFDataGetBytePtr");

  CfTypeId (*array_type)() = Find("CFArrayGetTypeID");
  CfIndex (*array_count)(CfRef) = Find("CFArrayGetCount");
  CfRef (*array_at)(CfRef, CfIndex) = Find("CFArrayGetValueAtIndex");

  CfTypeId (*dictionary_type)() = Find("CFDictionaryGetTypeID");
  CfRef (*dictionary_create)(CfRef, CfRef*, CfRef*, CfIndex, const void*,
                             const void*) = Find("CFDictionaryCreate");
  CfIndex (*dictionary_count)(CfRef) = Find("CFDictionaryGetCount");
  CfRef (*dictionary_at)(CfRef, CfRef) = Find("CFDictionaryGetValue");
  void (*dictionary_entries)(CfRef, CfRef*, CfRef*) = Find("CFDictionaryGetKeysAndValues");
  const void* key_callbacks = Find("kCFTypeDictionaryKeyCallBacks");
  const void* value_callbacks = Find("kCFTypeDictionaryValueCallBacks");
};

}  // namespace accelstat::mac
