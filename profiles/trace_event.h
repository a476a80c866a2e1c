// One event of Chrome's trace format, which ONNX Runtime and PyTorch both write.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "simdjson.h"

namespace accelstat::profiles {

// The text is valid as long as the object that it came from. Times are in microseconds.
struct TraceEvent {
  std::string_view category;
  std::optional<std::string_view> name;
  std::pair<int64_t, int64_t> thread;  // The process and the thread.
  std::optional<double> start;
  std::optional<double> duration;
  std::optional<simdjson::dom::object> args;
};

TraceEvent ParseTraceEvent(simdjson::dom::object object);

// Returns the value of a string member, or "" if it is missing or not a string.
std::string_view StringMember(simdjson::dom::object object, std::string_view key);

}  // namespace accelstat::profiles
