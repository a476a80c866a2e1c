// The tables that MediaTek's Neuron runtime prints with MTKNN_ENABLE_PROFILER=1.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "profiles/format.h"
#include "profiles/node_table.h"

namespace accelstat::profiles {

class NeuronProfiler : public Format {
 public:
  void ReadLine(std::string_view line, bool unfinished) override;
  absl::StatusOr<Profile> Finish() override;

 private:
  enum class Table { kNone, kSummary, kBreakdown };

  void StartTable(std::string_view line);
  bool ReadSummaryRow(std::string_view line);
  bool ReadBreakdownRow(std::string_view line);

  Budget budget_;
  Profile profile_{.format = "neuron_profiler"};
  Table table_ = Table::kNone;
  std::string title_;
  bool is_top_level_ = false;
  bool lacks_total_ = false;
  bool asks_to_compile_ = false;
  uint64_t reports_ = 0;  // Each runtime that is released prints one.
  std::optional<Stage> inference_;
  std::optional<double> first_seconds_;
};

}  // namespace accelstat::profiles
