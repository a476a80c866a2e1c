// Cuts JSON of any size and layout into its records: events or layers. It goes on after one that
// is damaged, which no JSON parser does.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "profiles/lines.h"
#include "simdjson.h"

namespace accelstat::profiles {

// A record is an outermost object, unless that has a key under which a known format lists its
// records. Then the objects inside it are.
class JsonRecords {
 public:
  struct Handlers {
    // The object is valid during the call. False if it is of no known format.
    std::function<bool(simdjson::dom::object)> record;
    std::function<void()> list;  // Before the records under each such key.
  };

  // What could not be read.
  struct Damage {
    uint64_t skipped = 0;
    bool cut_off = false;
    bool saw_event = false;  // Something began as ONNX Runtime's events do.
  };

  explicit JsonRecords(Handlers handlers) : handlers_(std::move(handlers)) {}

  void Read(const Line& line);
  Damage Finish();

 private:
  // Each takes some of `text`, and returns the rest.
  std::string_view ReadBetweenRecords(std::string_view text);
  std::string_view ReadInRecord(std::string_view text);

  bool Give();
  void Drop();
  void Reset();

  Handlers handlers_;
  simdjson::dom::parser parser_;
  std::string record_;
  size_t string_start_ = 0;  // In `record_`.
  int64_t depth_ = 0;        // Of the braces in `record_`.
  int64_t open_lists_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
  bool wrapped_ = false;
  bool in_damage_ = false;  // The remains of one record are counted once.
  Damage damage_;
};

// The text of a member, which is empty if it is missing or no string.
std::string_view TextOf(simdjson::dom::object object, std::string_view key);

}  // namespace accelstat::profiles
