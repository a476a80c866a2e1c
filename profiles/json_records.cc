#include "profiles/json_records.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace accelstat::profiles {
namespace {

// Starts every ONNX Runtime event. No valid string contains it, so parsing can resume there.
constexpr std::string_view kEventStart = R"({"cat")";

bool ListsTraceRecords(std::string_view key) {
  return key == "traceEvents" || key == "deviceProperties";
}

bool ListsRecords(std::string_view key) {
  return ListsTraceRecords(key) || key == "avg_performance" || key == "detailed_performance" ||
         key == "nodes";
}

}  // namespace

void JsonRecords::Read(const Line& line) {
  if (ReadIndented(line)) return;
  // An indented line may belong to the record before it.
  if (line.is_start && depth_ == 0 && !line.text.empty() && !absl::ascii_isspace(line.text[0])) {
    in_damage_ = false;
  }
  Scan(line.text, line.end);
}

// Fast path: PyTorch puts an event's braces on lines of their own, so its bytes need no scan.
bool JsonRecords::ReadIndented(const Line& line) {
  const bool is_short = line.text.size() <= 4;
  const bool opens = is_short && line.text == "  {";
  if (!indented_.empty() && (opens || !line.is_complete() || indented_.size() > kMaxLineBytes))
    ScanIndented();
  if (indented_.empty() && !(opens && line.is_complete() && is_trace_ && depth_ == 0)) return false;
  if (!is_short || (line.text != "  }," && line.text != "  }")) {
    indented_.append(line.text).push_back('\n');
    return true;
  }
  indented_.push_back('}');
  if (Emit(indented_)) {
    indented_.clear();
  } else {
    ScanIndented();
  }
  return true;
}

void JsonRecords::ScanIndented() {
  for (const std::string_view line : absl::StrSplit(indented_, '\n'))
    Scan(line, Line::End::kLineBreak);
  indented_.clear();
}

void JsonRecords::Scan(std::string_view text, Line::End end) {
  while (!text.empty()) text = depth_ > 0 ? ReadInRecord(text) : ReadBetweenRecords(text);
  if (end != Line::End::kLineBreak) return;
  if (depth_ > 0 && in_string_) SkipRecord();
  in_string_ = escaped_ = false;
}

JsonRecords::Damage JsonRecords::Finish() {
  if (!indented_.empty()) ScanIndented();
  damage_.cut_off = depth_ > 0 || open_lists_ > 0;
  if (depth_ > 0) SkipRecord();
  return damage_;
}

std::string_view JsonRecords::ReadBetweenRecords(std::string_view text) {
  if (text.starts_with(kEventStart)) {
    const std::string_view start = text.substr(0, 20);
    damage_.saw_event = damage_.saw_event || absl::StrContains(start, "\"Session\"") ||
                        absl::StrContains(start, "\"Node\"");
    in_damage_ = false;
    // Fast path: an event almost always extends to the next one, so its bytes need no scan.
    const std::string_view event = text.substr(0, text.find(kEventStart, 1));
    record_.assign(event.substr(0, event.find_last_not_of(", \t") + 1));
    if (Emit(record_)) return text.substr(event.size());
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
      is_trace_ = ListsTraceRecords(key);
      Reset();
      return text.substr(i + 1);
    } else if (byte == '{') {
      ++depth_;
    } else if (byte == '}' && --depth_ == 0) {
      record_.append(text.substr(copied, i + 1 - copied));
      if (!Emit(record_)) SkipRecord();
      return text.substr(i + 1);
    }
  }
  record_.append(text.substr(copied));
  return {};
}

bool JsonRecords::Emit(std::string& record) {
  const size_t size = record.size();
  if (size > kMaxLineBytes) return false;
  record.append(simdjson::SIMDJSON_PADDING, ' ');
  simdjson::dom::object object;
  if (parser_.parse(record.data(), size, /*realloc_if_needed=*/false).get(object)) return false;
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
