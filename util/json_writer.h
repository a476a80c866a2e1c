// Writes JSON on one line.
#pragma once

#include <concepts>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"

namespace accelstat {

// RFC 3339 in UTC, to the millisecond.
std::string FormatTimestamp(absl::Time time);

// A struct is written by a function `void Fields(JsonWriter&, const Struct&)` beside it, an enum by
// its Name(), and a duration in seconds. Unknown values, that is empty optionals, empty text and
// non-finite numbers, are left out.
class JsonWriter {
 public:
  template <typename Struct>
  static std::string Write(const Struct& value) {
    JsonWriter writer;
    writer.Value(value);
    return std::move(writer.out_);
  }

  template <typename T>
  void Field(std::string_view key, const T& value) {
    if (!IsKnown(value)) return;
    Separate();
    Value(key);
    out_ += ':';
    Value(value);
  }

  template <typename T>
  void Field(std::string_view key, const std::optional<T>& value) {
    if (value) Field(key, *value);
  }

  // Writes the field only if it is true.
  void Flag(std::string_view key, bool value) {
    if (value) Field(key, value);
  }

 private:
  static bool IsKnown(double value);
  static bool IsKnown(std::string_view value) { return !value.empty(); }
  static bool IsKnown(const std::string& value) { return !value.empty(); }
  template <typename T>
  static bool IsKnown([[maybe_unused]] const T& value) {
    if constexpr (std::is_enum_v<T>) return !Name(value).empty();
    return true;
  }

  void Separate();
  void Value(std::string_view text);
  void Value(const std::string& text) { Value(std::string_view(text)); }
  void Value(double number);
  void Value(absl::Time time) { Value(FormatTimestamp(time)); }
  void Value(absl::Duration duration) { Value(absl::ToDoubleSeconds(duration)); }
  void Value(bool flag) { out_ += flag ? "true" : "false"; }

  template <typename T>
  void Value(const std::vector<T>& items) {
    out_ += '[';
    for (const T& item : items) {
      Separate();
      Value(item);
    }
    out_ += ']';
  }

  template <typename T>
  void Value(const std::map<std::string, T>& fields) {
    out_ += '{';
    for (const auto& [key, value] : fields) Field(key, value);
    out_ += '}';
  }

  template <typename T>
  void Value(const T& value) {
    if constexpr (std::integral<T>) {
      absl::StrAppend(&out_, value);
    } else if constexpr (std::is_enum_v<T>) {
      Value(Name(value));
    } else {
      out_ += '{';
      Fields(*this, value);
      out_ += '}';
    }
  }

  std::string out_;
};

}  // namespace accelstat
