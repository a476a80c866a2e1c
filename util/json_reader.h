// Reads what JsonWriter wrote.
#pragma once

#include <simdjson.h>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "util/text.h"

namespace accelstat {

// A struct is read by the same `Fields` function that writes it. A missing or null field keeps its
// default, and an unknown field is skipped. All text is cleaned.
class JsonReader {
 public:
  using Element = simdjson::dom::element;

  // Returns true if `json` has far more values than accelstat would write in that many bytes. Call
  // this before the text is parsed, which takes up to 24 bytes for each value.
  static bool HasTooManyValues(std::string_view json);

  // Returns the name of the first field that has the wrong type, is negative, or has more items
  // than a text of `text_bytes` can describe. An empty object takes three bytes of text, but
  // hundreds as a struct, so without that limit a small file could use up the memory.
  template <typename Struct>
  static std::optional<std::string> Read(Element element, size_t text_bytes, Struct& value) {
    JsonReader reader;
    reader.bytes_left_ = kBytesAlwaysAllowed + kMaxBytesPerTextByte * text_bytes;
    if (!reader.Value(element, value)) return "";
    return std::move(reader.bad_field_);
  }

  template <typename T>
  void Field(std::string_view key, T& value) {
    Element element;
    if (object_[key].get(element) != simdjson::SUCCESS || element.is_null()) return;
    // Only a model's id and temperatures may be negative. Temperatures are in maps, not fields.
    double number = 0;
    const bool negative = element.get(number) == simdjson::SUCCESS && number < 0 && key != "id";
    if ((negative || !Value(element, value)) && !bad_field_) bad_field_ = key;
  }

  void Flag(std::string_view key, bool& value) { Field(key, value); }

 private:
  static constexpr size_t kMaxBytesPerTextByte = 8;
  static constexpr size_t kBytesAlwaysAllowed = size_t{8} << 20U;

  // Returns false if the result may not grow by `bytes`.
  bool Spend(size_t bytes) {
    if (bytes > bytes_left_) return false;
    bytes_left_ -= bytes;
    return true;
  }

  template <typename T>
  bool Value(Element element, std::optional<T>& value) {
    return Value(element, value.emplace());
  }

  template <typename T>
  bool Value(Element element, std::vector<T>& items) {
    simdjson::dom::array array;
    if (element.get(array) != simdjson::SUCCESS || !Spend(array.size() * sizeof(T))) return false;
    items.reserve(array.size());
    for (const Element item : array) {
      if (!Value(item, items.emplace_back())) return false;
    }
    return true;
  }

  template <typename T>
  bool Value(Element element, std::map<std::string, T>& fields) {
    simdjson::dom::object object;
    constexpr size_t kNodeBytes = sizeof(std::pair<std::string, T>) + 4 * sizeof(void*);
    if (element.get(object) != simdjson::SUCCESS || !Spend(object.size() * kNodeBytes)) {
      return false;
    }
    for (const auto field : object) {
      if (!Value(field.value, fields[CleanText(field.key)])) return false;
    }
    return true;
  }

  template <typename T>
  bool Value(Element element, T& value) {
    if constexpr (std::same_as<T, bool> || std::same_as<T, uint64_t> || std::same_as<T, double>) {
      return element.get(value) == simdjson::SUCCESS;
    } else if constexpr (std::integral<T>) {
      int64_t wide = 0;
      if (element.get(wide) != simdjson::SUCCESS || !std::in_range<T>(wide)) return false;
      value = static_cast<T>(wide);
      return true;
    } else if constexpr (std::same_as<T, absl::Duration>) {
      double seconds = 0;
      if (!Value(element, seconds)) return false;
      value = absl::Nanoseconds(std::round(seconds * 1e9));
      return value < absl::InfiniteDuration();  // Infinity could not be written back.
    } else if constexpr (std::same_as<T, std::string> || std::same_as<T, absl::Time> ||
                         std::is_enum_v<T>) {
      std::string_view text;
      return element.get(text) == simdjson::SUCCESS && FromText(text, value);
    } else {
      const simdjson::dom::object outer = object_;
      const bool is_object = element.get(object_) == simdjson::SUCCESS;
      if (is_object) Fields(*this, value);
      object_ = outer;
      return is_object;
    }
  }

  static bool FromText(std::string_view text, std::string& value) {
    value = CleanText(text);
    return true;
  }
  static bool FromText(std::string_view text, absl::Time& time) {
    return absl::ParseTime(absl::RFC3339_full, text, &time, nullptr) &&
           time > absl::InfinitePast() && time < absl::InfiniteFuture();
  }
  // A name from a later release becomes the enum's last value, which is the least certain one.
  template <typename Enum>
  static bool FromText(std::string_view text, Enum& value) {
    for (int number = 0; number <= static_cast<int>(Enum::kLast); ++number) {
      value = static_cast<Enum>(number);
      if (Name(value) == text) break;
    }
    return true;
  }

  simdjson::dom::object object_;
  std::optional<std::string> bad_field_;
  size_t bytes_left_ = 0;
};

}  // namespace accelstat
