// The input and output flags that `run`, `report` and `diff` share.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "exporter/analysis/conclusions.h"
#include "exporter/cli/command.h"
#include "exporter/report/comparison.h"
#include "exporter/report/formats.h"
#include "profiles/reader.h"

namespace accelstat {

// Returns `flags` followed by the report flags.
std::vector<FlagSpec> WithReportFlags(std::vector<FlagSpec> flags);

profiles::ReadOptions ProfileOptionsFromFlags();

// Returns --expect, --max_cpu_share and --phase, followed by `flags`.
std::vector<FlagSpec> WithQuestionFlags(std::vector<FlagSpec> flags);
absl::StatusOr<Questions> QuestionsFromFlags();

struct OutputFormat {
  enum Kind { kTable, kJson, kCsv, kHtml };

  // `result` is a Report or a Comparison.
  template <typename Result>
  std::string Render(const Result& result) const {
    if (kind == kJson) return ToJson(result);
    if (kind == kCsv) return ToCsv(result);
    return kind == kHtml ? ToHtml(result) : ToPlainText(result, charset);
  }

  Kind kind = kTable;
  Charset charset = Charset::kUtf8;
};

// Returns --format, else the format for the extension of --output, else a table. `stream` is the
// descriptor that the result goes to without --output.
absl::StatusOr<OutputFormat> OutputFormatFromFlags(int stream);

// Fails if --output is the same file as `input`.
absl::Status CheckOutputIsNot(const std::string& input);

}  // namespace accelstat
