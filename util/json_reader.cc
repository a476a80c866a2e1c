#include "util/json_reader.h"

namespace accelstat {
namespace {

// What accelstat writes has a name with nearly every value, and about 15 bytes for each.
constexpr size_t kMinBytesPerValue = 6;
constexpr size_t kValuesAlwaysAllowed = 100'000;

// Counts the values in arrays and objects, and one more for each that is empty.
size_t CountJsonValues(std::string_view json) {
  size_t values = 0;
  bool in_string = false;
  for (size_t i = 0; i < json.size(); ++i) {
    const char byte = json[i];
    if (byte == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (byte == '\\') ++i;
    } else if (byte == ',' || byte == '[' || byte == '{') {
      ++values;
    }
  }
  return values;
}

}  // namespace

bool JsonReader::HasTooManyValues(std::string_view json) {
  return json.size() > kValuesAlwaysAllowed &&
         CountJsonValues(json) > kValuesAlwaysAllowed + json.size() / kMinBytesPerValue;
}

}  // namespace accelstat
