// The counter reports of OpenVINO's benchmark_app (statistics_report.cpp and .py).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "profiles/format.h"
#include "profiles/json_records.h"
#include "profiles/node_table.h"

namespace accelstat::profiles {

// A report has a table for each infer request, or one with their mean.
class OpenVinoReport : public Format {
 public:
  // `device` may be empty.
  explicit OpenVinoReport(std::string device) : device_(std::move(device)) {}

  void ReadLine(std::string_view line, bool unfinished) override;

  // For the JSON form, in which `Read` is false for an object that is no layer.
  void StartTable();
  bool Read(simdjson::dom::object layer);
  void SetDamage(const JsonRecords::Damage& damage);

  absl::StatusOr<Profile> Finish() override;

 private:
  struct Layer {
    std::string_view name;
    std::string_view status;
    std::string_view type;
    std::string_view kernel;
    std::optional<double> milliseconds;
  };
  struct Sum {
    double milliseconds = 0;
    uint64_t last_table = 0;
  };

  bool ReadRow(std::string_view line);
  void Add(const Layer& layer);

  std::string device_;
  NodeTable nodes_;
  std::vector<Sum> sums_;
  char separator_ = 0;  // Known from the first header on.
  bool is_json_ = false;
  bool is_benchmark_ = false;
  bool table_is_open_ = false;
  bool table_is_counted_ = false;
  uint64_t tables_ = 0;  // With a layer that ran: a request may never have been used.
  uint64_t skipped_ = 0;
};

}  // namespace accelstat::profiles
