// Snapshots as CSV.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "metrics/snapshot.h"

namespace accelstat {

// Returns a CSV cell that spreadsheets treat as text. `text` must be clean (see util/text.h).
std::string CsvText(std::string_view text);

// The chosen columns decide what a row is: a sample, a device, an engine class, a process on a
// device, or a process on an engine class. An unknown value is an empty cell.
class CsvLayout {
 public:
  // Parses comma-separated column names. An empty list selects the default columns.
  static absl::StatusOr<CsvLayout> Parse(std::string_view fields);

  // Returns the text of --fields=help.
  static std::string Help();

  std::string Header() const;
  std::string Rows(const Snapshot& snapshot) const;

 private:
  std::vector<size_t> columns_;
};

}  // namespace accelstat
