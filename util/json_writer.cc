#include "util/json_writer.h"

#include <cmath>

#include "absl/strings/str_format.h"
#include "util/text.h"

namespace accelstat {

std::string FormatTimestamp(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", time, absl::UTCTimeZone());
}

bool JsonWriter::IsKnown(double value) { return std::isfinite(value); }

void JsonWriter::Separate() {
  if (out_.back() != '{' && out_.back() != '[') out_ += ',';
}

void JsonWriter::Value(std::string_view text) {
  out_ += '"';
  for (const char c : CleanText(text)) {
    if (c == '"' || c == '\\') out_ += '\\';
    out_ += c;
  }
  out_ += '"';
}

void JsonWriter::Value(double number) { absl::StrAppendFormat(&out_, "%.15g", number); }

}  // namespace accelstat
