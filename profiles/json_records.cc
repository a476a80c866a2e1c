#include "profiles/json_records.h"

#include <algorithm>

#include "absl/strings/ascii.h"

namespace accelstat::profiles {
namespace {

// Starts every ONNX Runtime event. No valid string contains it, so parsing can resume there.
constexpr std::string_view kEventStart = R"({"cat")";

bool ListsRecords(std::string_view key) {
  return key == "traceEvents" || key == "avg_performance" || key == "detailed_performance" ||
         key == "nodes";
}

}  // namespace

void JsonRecords::Read(const Line& line) {
  std::string_view text = line.text;
  // An indented line may belong to the record before it.
  if (line.is_start && depth_ == 0 && !text.empty() && !absl::ascii_isspace(text[0])) {
    in_damage_ = false;
  }
  while (!text.empty()) text = depth_ > 0 ? ReadInRecord(text) : ReadBetweenRecords(text);
  if (line.end != Line::End::kLineBreak) return;
  if (depth_ > 0 && in_string_) SkipRecord();
  in_string_ = escaped_ = false;
}

JsonRecords::Damage JsonRecords::Finish() {
  damage_.cut_off = depth_ > 0 || open_lists_ > 0;
  if (depth_ > 0) SkipRecord();
  return damage_;
}

std::string_view JsonRecords::ReadBetweenRecords(std::string_view text) {
  if (text.starts_with(kEventStart)) {
    damage_.saw_event = true;
    in_damage_ = false;
    // Fast path: an event almost always extends to the next one, so its bytes need no scan.
    const std::string_view event = text.substr(0, text.find(kEventStart, 1));
    record_.assign(event.substr(0, event.find_last_not_of(", \t") + 1));
    if (Emit()) return text.substr(event.size());
  } else if (wrapped_ && (in_string_ || text[0] == '"')) {
    // Braces inside the wrapper object's strings do not start a record.
    if (!escaped_ && text[0] == '"') in_string_ = !in_string_;
    escaped_ = !escaped_ && text[0] == '\\';
    return text.substr(1);
  }
  if (text[0] == '{') {
    Reset();
    record_ = "{";
    depth_ = 1;
  } else if (text[0] == '[') {
    ++open_lists_;
  } else if (text[0] == ']') {
    --open_lists_;
  } else if (!wrapped_ && text[0] != ',' && !absl::ascii_isspace(text[0])) {
    SkipRecord();
    return text.substr(std::min(text.find(kEventStart), text.size()));
  }
  return text.substr(1);
}

std::string_view JsonRecords::ReadInRecord(std::string_view text) {
  if (record_.size() > kMaxLineBytes) {
    SkipRecord();
    return text;
  }
  size_t copied = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char byte = text[i];
    if (byte == '{' && text.substr(i).starts_with(kEventStart)) {
      SkipRecord();
      return text.substr(i);
    }
    if (std::exchange(escaped_, false)) continue;
    if (byte == '"') {
      in_string_ = !in_string_;
      if (depth_ > 1) continue;
      record_.append(text.substr(copied, i - copied));
      copied = i;
      if (in_string_) string_start_ = record_.size() + 1;
    } else if (in_string_) {
      escaped_ = byte == '\\';
    } else if (byte == ':' && depth_ == 1 && string_start_ > 0 && string_start_ < record_.size()) {
      const std::string_view key = std::string_view(record_).substr(string_start_);
      if (!ListsRecords(key)) continue;
      handlers_.list();
      wrapped_ = true;
      Reset();
      return text.substr(i + 1);
    } else if (byte == '{') {
      ++depth_;
    } else if (byte == '}' && --depth_ == 0) {
      record_.append(text.substr(copied, i + 1 - copied));
      if (!Emit()) SkipRecord();
      return text.substr(i + 1);
    }
  }
  record_.append(text.substr(copied));
  return {};
}

bool JsonRecords::Emit() {
  const size_t size = record_.size();
  if (size > kMaxLineBytes) return false;
  record_.append(simdjson::SIMDJSON_PADDING, ' ');
  simdjson::dom::object object;
  if (parser_.parse(record_.data(), size, /*realloc_if_needed=*/false).get(object)) return false;
  if (handlers_.record(object)) in_damage_ = false;
  Reset();
  return true;
}

void JsonRecords::SkipRecord() {
  if (!std::exchange(in_damage_, true)) ++damage_.skipped;
  Reset();
}

void JsonRecords::Reset() {
  record_.clear();
  string_start_ = 0;
  depth_ = 0;
  in_string_ = escaped_ = false;
}

}  // namespace accelstat::profiles
