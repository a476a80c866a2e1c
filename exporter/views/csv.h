// Snapshots as CSV.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "metrics/snapshot.h"

namespace accelstat {

// A cell that stays text in a spreadsheet. `text` must be clean.
std::string CsvText(std::string_view text);

// The chosen columns decide what a row is: a sample, a device, an engine class, a process on a
// device, or a process on an engine class. An unknown value is an empty cell.
class CsvLayout {
 public:
  // `fields` are names with commas between them. Without any, a default set is used.
  static absl::StatusOr<CsvLayout> Parse(std::string_view fields);

  // Lists the names.
  static std::string Help();

  std::string Header() const;
  std::string Rows(const Snapshot& snapshot) const;

 private:
  std::vector<size_t> columns_;
};

}  // namespace accelstat
