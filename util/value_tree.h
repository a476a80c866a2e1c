// A tree of numbers, text, bytes, arrays and dictionaries: the response to a library query.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"

namespace accelstat {

// An accessor for the wrong type returns an empty value, so a path can be followed without checks.
class ValueTree {
 public:
  struct Entry;
  struct Data {
    std::string bytes;
  };
  using Array = std::vector<ValueTree>;
  using Dictionary = std::vector<Entry>;

  // These are defined in the source file, because Entry is still incomplete here.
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

  // Returns the value for `key`. If the key is repeated, the first is used.
  const ValueTree& operator[](std::string_view key) const;
  std::span<const ValueTree> items() const;
  std::span<const Entry> entries() const;

  std::optional<uint64_t> count() const;  // The value, if it is a non-negative integer.
  std::optional<double> number() const;   // The value, if it is a finite number.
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

// Convert from and to Apple's XML property lists. A boolean becomes 0 or 1, and a date its text.
absl::StatusOr<ValueTree> ParsePlist(std::string_view xml);
std::string FormatPlist(const ValueTree& plist);

// Returns the little-endian integer at `offset`, or nothing if `bytes` is too short.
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
