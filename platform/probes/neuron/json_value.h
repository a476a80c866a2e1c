// Lenient access to neuron-monitor's JSON, in which any field may be missing.
#pragma once

#include <simdjson.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "platform/probes/neuron/monitor_line.h"
#include "util/parse.h"
#include "util/text.h"

namespace accelstat::neuron {

// Far above what the monitor writes, and low enough that garbage cannot flood the metrics.
inline constexpr size_t kMaxTextBytes = 1024;
inline constexpr double kMaxAmount = 1e18;
inline constexpr double kMaxBytes = 1e15;
inline constexpr int kMaxCore = kMaxDevices * kMaxCoresPerDevice - 1;

// A JSON value that may be missing or have an unexpected type. Accessors then return empty results.
class Json {
 public:
  Json() = default;
  explicit Json(simdjson::dom::element element) : element_(element) {}

  Json operator[](std::string_view key) const {
    simdjson::dom::element found;
    return element_ && element_->at_key(key).get(found) == simdjson::SUCCESS ? Json(found) : Json();
  }
  // Returns the field `key`, falling back to the name that `older` monitors use.
  Json FieldOr(std::string_view key, std::string_view older) const {
    const Json found = (*this)[key];
    return found.IsMissing() ? (*this)[older] : found;
  }

  bool IsMissing() const { return !element_ || element_->is_null(); }
  bool IsObject() const { return element_ && element_->is_object(); }
  bool IsArray() const { return element_ && element_->is_array(); }

  std::string Text() const {
    return CleanText(As<std::string_view>().value_or("").substr(0, kMaxTextBytes));
  }

  template <typename Number = double>
  std::optional<Number> NumberUpTo(double limit) const {
    const std::optional<double> number = As<double>();
    if (!number || *number < 0 || *number > limit) return std::nullopt;
    return static_cast<Number>(*number);
  }
  std::optional<uint64_t> Bytes() const { return NumberUpTo<uint64_t>(kMaxBytes); }

  std::vector<Json> Items() const {
    std::vector<Json> items;
    if (const auto array = As<simdjson::dom::array>()) {
      for (const simdjson::dom::element item : *array) items.emplace_back(item);
    }
    return items;
  }

  std::vector<std::pair<std::string_view, Json>> Fields() const {
    std::vector<std::pair<std::string_view, Json>> fields;
    if (const auto object = As<simdjson::dom::object>()) {
      fields.reserve(object->size());
      for (const auto& [key, value] : *object) fields.emplace_back(key, Json(value));
    }
    return fields;
  }

  // Returns the fields whose keys are core or device numbers, sorted and without duplicates.
  std::vector<std::pair<int, Json>> NumberedFields() const {
    const auto all = Fields();
    std::vector<std::pair<int, Json>> fields;
    fields.reserve(all.size());
    for (const auto& [key, value] : all) {
      const std::optional<uint16_t> number = ParseInteger<uint16_t>(key);
      if (number && *number <= kMaxCore) fields.emplace_back(*number, value);
    }
    const auto less = [](const auto& a, const auto& b) { return a.first < b.first; };
    if (!std::is_sorted(fields.begin(), fields.end(), less))
      std::stable_sort(fields.begin(), fields.end(), less);
    fields.erase(std::unique(fields.begin(), fields.end(), std::not_fn(less)), fields.end());
    return fields;
  }

  NumberMap Numbers(double limit = kMaxAmount) const {
    NumberMap figures;
    for (const auto& [key, value] : Fields()) {
      const std::optional<double> number = value.NumberUpTo(limit);
      if (number && !key.empty() && figures.size() < kMaxNumbers) {
        figures.emplace(CleanText(key.substr(0, kMaxNumbers)), *number);
      }
    }
    return figures;
  }

 private:
  template <typename T>
  std::optional<T> As() const {
    T value{};
    if (!element_ || element_->get(value) != simdjson::SUCCESS) return std::nullopt;
    return value;
  }

  std::optional<simdjson::dom::element> element_;
};

}  // namespace accelstat::neuron
