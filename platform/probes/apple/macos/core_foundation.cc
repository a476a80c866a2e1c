#include "platform/probes/apple/macos/core_foundation.h"

#include <array>

namespace accelstat::mac {

CfOwned CoreFoundation::String(const std::string& text) const {
  return Own(string_create(nullptr, text.c_str(), kUtf8));
}

bool CoreFoundation::Is(CfRef object, CfTypeId (*type)()) const {
  return object != nullptr && type_of(object) == type();
}

std::string CoreFoundation::Text(CfRef string) const {
  std::array<char, 512> buffer;
  if (!Is(string, string_type) || string_get(string, buffer.data(), buffer.size(), kUtf8) == 0) {
    return "";
  }
  return buffer.data();
}

std::vector<CfRef> CoreFoundation::Items(CfRef array) const {
  std::vector<CfRef> items(Is(array, array_type) ? array_count(array) : 0);
  for (CfIndex i = 0; i < std::ssize(items); ++i) items[i] = array_at(array, i);
  return items;
}

CfRef CoreFoundation::Lookup(CfRef dictionary, const CfOwned& key) const {
  return key && Is(dictionary, dictionary_type) ? dictionary_at(dictionary, key.get()) : nullptr;
}

ValueTree CoreFoundation::Convert(CfRef object, int depth) const {
  constexpr int kMaxDepth = 8;
  if (depth > kMaxDepth) return {};
  if (Is(object, string_type)) return Text(object);
  if (Is(object, number_type)) {
    if (double real = 0; number_is_float(object) != 0) {
      return number_get(object, kFloat64, &real) != 0 ? ValueTree(real) : ValueTree();
    }
    int64_t integer = 0;
    return number_get(object, kInt64, &integer) != 0 ? ValueTree(integer) : ValueTree();
  }
  if (Is(object, data_type)) {
    const uint8_t* const bytes = data_bytes(object);
    return ValueTree::Data{bytes == nullptr ? "" : std::string(bytes, bytes + data_length(object))};
  }
  if (Is(object, array_type)) {
    ValueTree::Array items;
    for (const CfRef item : Items(object)) items.push_back(Convert(item, depth + 1));
    return items;
  }
  if (!Is(object, dictionary_type)) return {};
  std::vector<CfRef> keys(dictionary_count(object));
  std::vector<CfRef> values(keys.size());
  dictionary_entries(object, keys.data(), values.data());
  ValueTree::Dictionary entries;
  for (size_t i = 0; i < keys.size(); ++i) {
    entries.push_back({Text(keys[i]), Convert(values[i], depth + 1)});
  }
  return entries;
}

}  // namespace accelstat::mac
