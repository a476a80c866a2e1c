// The fake libraries' bookkeeping, and CoreFoundation.
#include "tests/support/fake_mac.h"

#include <cstring>
#include <stdexcept>

#include "gtest/gtest.h"
#include "tests/support/fake_mac_state.h"

namespace accelstat {
namespace fake_mac {
namespace {

Object& UseAny(Ref object) {
  const auto found = Current().objects.find(object);
  if (found == Current().objects.end()) throw std::logic_error("null, or already released");
  return *found->second;
}

template <Type type>
void* TypeId() {
  return Function([]() -> unsigned long { return type; });
}

const std::map<std::string, SymbolTable>& Libraries() {
  static const std::map<std::string, SymbolTable> libraries = {
      {"/System/Library/Frameworks/CoreFoundation.framework/CoreFoundation",
       CoreFoundationSymbols()},
      {"/System/Library/Frameworks/IOKit.framework/IOKit", IoKitSymbols()},
      {"/usr/lib/libIOReport.dylib", IoReportSymbols()},
      {"/usr/lib/libSystem.B.dylib", SystemSymbols()}};
  return libraries;
}

}  // namespace

State& Current() {
  static State state;
  return state;
}

Ref Create(Object object) {
  auto owned = std::make_unique<Object>(std::move(object));
  const Ref address = owned.get();
  Current().objects[address] = std::move(owned);
  return address;
}

Ref CreateDictionary(const std::map<std::string, Ref>& owned) {
  Object object{kDictionary};
  for (const auto& [key, value] : owned) {
    object.items.insert(object.items.end(), {Create(ValueTree(key)), value});
  }
  return Create(std::move(object));
}

Ref Create(const ValueTree& value) {
  if (value.As<std::string>() != nullptr) return Create({kString, value});
  if (value.As<ValueTree::Data>() != nullptr) return Create({kData, value});
  if (value.As<ValueTree::Array>() != nullptr) {
    Object array{kArray};
    for (const ValueTree& item : value.items()) array.items.push_back(Create(item));
    return Create(std::move(array));
  }
  if (value.As<ValueTree::Dictionary>() == nullptr) return Create({kNumber, value});
  std::map<std::string, Ref> entries;
  for (const ValueTree::Entry& entry : value.entries()) entries[entry.key] = Create(entry.value);
  return CreateDictionary(entries);
}

Object& Use(Ref object, Type type) {
  if (UseAny(object).type != type) throw std::logic_error("an object of another type");
  return UseAny(object);
}

void Release(Ref object) {
  if (--UseAny(object).references > 0) return;
  for (const Ref item : UseAny(object).items) Release(item);
  Current().objects.erase(object);
}

SymbolTable CoreFoundationSymbols() {
  static int callbacks = 0;
  return {
      {"CFRelease", reinterpret_cast<void*>(Release)},
      {"CFGetTypeID", Function([](Ref object) -> unsigned long { return UseAny(object).type; })},
      {"CFStringGetTypeID", TypeId<kString>()},
      {"CFNumberGetTypeID", TypeId<kNumber>()},
      {"CFDataGetTypeID", TypeId<kData>()},
      {"CFArrayGetTypeID", TypeId<kArray>()},
      {"CFDictionaryGetTypeID", TypeId<kDictionary>()},
      {"CFStringCreateWithCString", Function([](Ref, const char* text, uint32_t encoding) {
         return encoding == 0x08000100 ? Create(ValueTree(text)) : nullptr;
       })},
      {"CFStringGetCString", Function([](Ref string, char* buffer, long size, uint32_t) -> uint8_t {
         const std::string text(Use(string, kString).value.text());
         if (std::ssize(text) >= size) return 0;
         std::memcpy(buffer, text.c_str(), text.size() + 1);
         return 1;
       })},
      {"CFNumberCreate", Function([](Ref, long type, const void* value) {
         return type == 3 ? Create(ValueTree(*static_cast<const int32_t*>(value))) : nullptr;
       })},
      {"CFNumberIsFloatType", Function([](Ref number) -> uint8_t {
         return Use(number, kNumber).value.As<double>() != nullptr ? 1 : 0;
       })},
      {"CFNumberGetValue", Function([](Ref number, long type, void* out) -> uint8_t {
         const ValueTree& value = Use(number, kNumber).value;
         const void* const bytes = type == 4   ? static_cast<const void*>(value.As<int64_t>())
                                   : type == 6 ? value.As<double>()
                                               : nullptr;
         if (bytes != nullptr) std::memcpy(out, bytes, 8);
         return bytes != nullptr ? 1 : 0;
       })},
      {"CFDataGetLength",
       Function([](Ref data) -> long { return std::ssize(Use(data, kData).value.bytes()); })},
      {"CFDataGetBytePtr",
       Function([](Ref data) { return Use(data, kData).value.bytes().data(); })},
      {"CFArrayGetCount",
       Function([](Ref array) -> long { return std::ssize(Use(array, kArray).items); })},
      {"CFArrayGetValueAtIndex",
       Function([](Ref array, long index) { return Use(array, kArray).items.at(index); })},
      {"CFDictionaryCreate",
       Function([](Ref, Ref* keys, Ref* values, long count, const void*, const void*) {
         Object dictionary{kDictionary};
         for (long i = 0; i < count; ++i) {
           dictionary.items.insert(dictionary.items.end(), {keys[i], values[i]});
         }
         for (const Ref item : dictionary.items) ++UseAny(item).references;
         return Create(std::move(dictionary));
       })},
      {"CFDictionaryGetCount", Function([](Ref dictionary) -> long {
         return std::ssize(Use(dictionary, kDictionary).items) / 2;
       })},
      {"CFDictionaryGetValue", Function([](Ref dictionary, Ref key) -> Ref {
         const std::vector<Ref>& items = Use(dictionary, kDictionary).items;
         for (size_t i = 0; i < items.size(); i += 2) {
           if (UseAny(items[i]).value.text() == Use(key, kString).value.text()) return items[i + 1];
         }
         return nullptr;
       })},
      {"CFDictionaryGetKeysAndValues", Function([](Ref dictionary, Ref* keys, Ref* values) {
         const std::vector<Ref>& items = Use(dictionary, kDictionary).items;
         for (size_t i = 0; i < items.size(); ++i) (i % 2 == 0 ? keys : values)[i / 2] = items[i];
       })},
      {"kCFTypeDictionaryKeyCallBacks", &callbacks},
      {"kCFTypeDictionaryValueCallBacks", &callbacks}};
}

}  // namespace fake_mac

FakeMac::FakeMac() { fake_mac::Current() = {this}; }

FakeMac::~FakeMac() { EXPECT_EQ(Held(), 0) << "were never given back"; }

size_t FakeMac::Held() const {
  const fake_mac::State& state = fake_mac::Current();
  return state.objects.size() + state.ports.size() + state.arrays.size() + state.tokens;
}

SymbolFinder FakeMac::Finder() {
  return [this](const char* library, const char* symbol) {
    return missing.contains(symbol) ? nullptr : fake_mac::Libraries().at(library).at(symbol);
  };
}

std::vector<std::string> FakeMac::SymbolNames() {
  std::vector<std::string> names;
  for (const auto& [library, symbols] : fake_mac::Libraries()) {
    for (const auto& [name, address] : symbols) names.push_back(name);
  }
  return names;
}

}  // namespace accelstat
