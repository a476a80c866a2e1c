// Parses the counter reports of OpenVINO's benchmark_app (statistics_report.cpp and .py), its
// console output with -pc, and a list of ProfilingInfo as JSON.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "profiles/json_records.h"
#include "profiles/lines.h"
#include "profiles/node_table.h"

namespace accelstat::profiles {

// A report has one table per infer request, or a single table of their means.
class OpenVinoReport : public LineFormat {
 public:
  // `device` may be empty.
  explicit OpenVinoReport(std::string device) : device_(std::move(device)) {}

  void ReadLine(std::string_view line, bool unfinished) override;

  // These parse the JSON form. Read() returns false if the object is not a layer.
  void StartTable();
  bool Read(simdjson::dom::object layer);
  void SetDamage(const JsonRecords::Damage& damage);
  bool is_json() const { return is_json_; }

  absl::StatusOr<Profile> Finish() override;

 private:
  struct Layer {
    std::string_view name;
    std::string_view status;
    std::string_view type;
    std::string_view kernel;
    std::optional<double> milliseconds;
    uint64_t repeat =
        0;  // Tells apart the layers of a table whose names were cut to the same text.
  };
  struct Sum {
    double milliseconds = 0;
    uint64_t last_table = 0;
  };

  bool ReadHeader(std::string_view line);
  bool ReadRow(std::string_view line);
  void ReadConsoleRow(std::string_view line, bool unfinished);
  void Add(const Layer& layer);
  void AssignDevices(Profile& profile) const;

  std::string device_;
  NodeTable nodes_;
  std::vector<Sum> sums_;
  std::unordered_map<std::string, uint64_t> repeats_;
  char separator_ = 0;                 // 0 until the first header.
  std::vector<size_t> moved_columns_;  // Empty unless a spreadsheet's user has moved the columns.
  bool is_json_ = false;
  bool is_profiling_info_ = false;
  bool is_console_ = false;
  bool is_benchmark_ = false;
  bool table_is_open_ = false;
  bool table_is_counted_ = false;
  uint64_t tables_ = 0;  // Counts only tables with an executed layer: a request may be unused.
  uint64_t skipped_ = 0;
};

}  // namespace accelstat::profiles
