// A property list: the tree of values in which Apple's libraries and tools answer.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"

namespace accelstat {

// Asking a value for what it is not gives nothing, so a path can be followed without checks.
class ValueTree {
 public:
  struct Entry;
  struct Data {
    std::string bytes;
  };
  using Array = std::vector<ValueTree>;
  using Dictionary = std::vector<Entry>;

  // None has its body here, where an Entry is not yet complete.
  ValueTree();
  ValueTree(const ValueTree&);
  ValueTree(ValueTree&&) noexcept;
  ValueTree& operator=(const ValueTree&);
  ValueTree& operator=(ValueTree&&) noexcept;
  ~ValueTree();
  // NOLINTBEGIN(google-explicit-constructor): trees are written as nested braces.
  template <std::integral Integer>
  ValueTree(Integer value);
  ValueTree(double value);
  ValueTree(std::string text);
  ValueTree(const char* text);
  ValueTree(Data data);
  ValueTree(Array items);
  ValueTree(Dictionary entries);
  // NOLINTEND(google-explicit-constructor)

  template <typename Type>
  const Type* As() const {
    return std::get_if<Type>(&value_);
  }
  bool exists() const { return As<std::monostate>() == nullptr; }

  // The first of a key that is given twice.
  const ValueTree& operator[](std::string_view key) const;
  std::span<const ValueTree> items() const;
  std::span<const Entry> entries() const;

  std::optional<uint64_t> count() const;  // An integer from 0 up.
  std::optional<double> number() const;   // Any that is finite.
  std::string_view text() const;
  std::string_view bytes() const;

 private:
  std::variant<std::monostate, int64_t, double, std::string, Data, Array, Dictionary> value_;
};

struct ValueTree::Entry {
  std::string key;
  ValueTree value;
};

template <std::integral Integer>
ValueTree::ValueTree(Integer value) : value_(static_cast<int64_t>(value)) {}

// The XML form. A truth value becomes 0 or 1, and a date its text.
absl::StatusOr<ValueTree> ParsePlist(std::string_view xml);
std::string FormatPlist(const ValueTree& plist);

// The little-endian integer at `offset`, if `bytes` are long enough.
template <std::unsigned_integral Integer>
std::optional<Integer> IntegerAt(std::string_view bytes, size_t offset) {
  if (bytes.size() < offset + sizeof(Integer)) return std::nullopt;
  uint64_t value = 0;
  for (size_t i = sizeof(Integer); i-- > 0;) {
    value = value << 8U | static_cast<uint8_t>(bytes[offset + i]);
  }
  return static_cast<Integer>(value);
}

}  // namespace accelstat
