#include "profiles/trace_event.h"

#include "profiles/fields.h"

namespace accelstat::profiles {
namespace {

template <typename Value>
std::optional<Value> ValueAs(simdjson::dom::element element) {
  Value value;
  if (element.get(value)) return std::nullopt;
  return value;
}

// Older releases of PyTorch write a thread's number as text.
int64_t IdOf(simdjson::dom::element element) {
  if (const auto text = ValueAs<std::string_view>(element))
    return static_cast<int64_t>(ParseCount(*text).value_or(0));
  return ValueAs<int64_t>(element).value_or(0);
}

}  // namespace

// A trace has millions of events, so this makes one pass over the members, with few comparisons.
TraceEvent ParseTraceEvent(simdjson::dom::object object) {
  TraceEvent event;
  for (const auto [key, value] : object) {
    switch (key.empty() ? '\0' : key[0]) {
      case 'a':
        if (key == "args") event.args = ValueAs<simdjson::dom::object>(value);
        break;
      case 'c':
        if (key == "cat") event.category = ValueAs<std::string_view>(value).value_or("");
        break;
      case 'd':
        if (key == "dur") event.duration = ValidAmount(ValueAs<double>(value).value_or(-1));
        break;
      case 'n':
        if (key == "name") event.name = ValueAs<std::string_view>(value);
        break;
      case 'p':
        if (key == "pid") event.thread.first = IdOf(value);
        break;
      case 't':
        if (key == "tid") event.thread.second = IdOf(value);
        if (key == "ts") event.start = ValidAmount(ValueAs<double>(value).value_or(-1));
        break;
      default:
        break;
    }
  }
  return event;
}

std::string_view StringMember(simdjson::dom::object object, std::string_view key) {
  std::string_view text;
  return object[key].get(text) ? std::string_view() : text;
}

}  // namespace accelstat::profiles
