// Splits JSON of any size and layout into records (events or layers). Unlike a JSON parser, it
// continues after a damaged record.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "profiles/lines.h"
#include "simdjson.h"

namespace accelstat::profiles {

// A record is a top-level object. If that object has a key under which a known format lists its
// records, the objects in that list are the records instead.
class JsonRecords {
 public:
  struct Handlers {
    // Returns false if the object is in no known format. The object is valid only during the call.
    std::function<bool(simdjson::dom::object)> record;
    std::function<void()> list;  // Called at the start of each list of records.
  };

  // Describes the input that could not be parsed.
  struct Damage {
    uint64_t skipped = 0;
    bool cut_off = false;
    bool saw_event = false;  // Some text started like an ONNX Runtime event.
  };

  explicit JsonRecords(Handlers handlers) : handlers_(std::move(handlers)) {}

  void Read(const Line& line);
  Damage Finish();

 private:
  bool ReadIndented(const Line& line);
  void Scan(std::string_view text, Line::End end);
  void ScanIndented();

  // Each of these consumes a prefix of `text` and returns the rest.
  std::string_view ReadBetweenRecords(std::string_view text);
  std::string_view ReadInRecord(std::string_view text);

  bool Emit(std::string& record);
  void SkipRecord();
  void Reset();

  Handlers handlers_;
  simdjson::dom::parser parser_;
  std::string record_;
  std::string indented_;     // The lines so far of an event in PyTorch's layout.
  size_t string_start_ = 0;  // An offset into `record_`.
  int64_t depth_ = 0;        // The brace depth in `record_`.
  int64_t open_lists_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
  bool wrapped_ = false;
  bool is_trace_ = false;
  bool in_damage_ = false;  // Ensures that a damaged record is counted only once.
  Damage damage_;
};

}  // namespace accelstat::profiles
