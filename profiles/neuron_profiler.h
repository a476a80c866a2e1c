// Parses the tables that MediaTek's Neuron runtime prints with MTKNN_ENABLE_PROFILER=1.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "profiles/lines.h"
#include "profiles/node_table.h"

namespace accelstat::profiles {

class NeuronProfiler : public LineFormat {
 public:
  void ReadLine(std::string_view line, bool unfinished) override;
  absl::StatusOr<Profile> Finish() override;

 private:
  enum class Table { kNone, kSummary, kBreakdown };

  void StartTable(std::string_view line);
  bool ReadSummaryRow(std::string_view line);
  bool ReadBreakdownRow(std::string_view line);

  SizeLimit limit_;
  Profile profile_{.format = "neuron_profiler"};
  Table table_ = Table::kNone;
  std::string title_;
  bool is_top_level_ = false;
  bool lacks_total_ = false;
  bool needs_recompile_ = false;
  uint64_t reports_ = 0;  // Each runtime instance prints a report when it is released.
  std::optional<Stage> inference_;
  std::optional<double> first_seconds_;
};

}  // namespace accelstat::profiles
