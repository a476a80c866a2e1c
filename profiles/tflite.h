// Parses the text or CSV that benchmark_model (TFLite and LiteRT) prints with
// --enable_op_profiling. See profile_summary_formatter.cc and TensorFlow's stats_calculator.cc.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "profiles/lines.h"
#include "profiles/node_table.h"

namespace accelstat::profiles {

class TfliteLog : public LineFormat {
 public:
  void ReadLine(std::string_view line, bool unfinished) override;
  absl::StatusOr<Profile> Finish() override;

 private:
  enum class Section { kOther, kHeader, kRows };
  struct Columns {
    bool csv = false;
    bool start = false;
    bool times_called = false;
  };
  struct Graph {
    uint64_t index = 0;
    std::vector<Entry> nodes;
    uint64_t skipped = 0;
    std::optional<uint64_t> runs;  // The number of runs that reached this graph.
    std::optional<double> seconds;
    std::optional<uint64_t> stated_nodes;
    bool table_ended = false;
  };
  // What the runtime logged while it applied delegates.
  struct Delegation {
    std::map<std::pair<uint64_t, std::string>, Coverage> coverage;  // By subgraph and delegate.
    std::set<std::string> notes;
    std::set<std::string> delegates;
  };

  bool ReadHeading(std::string_view line);
  void StartGraph();
  bool ReadRow(std::string_view line);
  void ReadFooter(std::string_view line, bool unfinished);
  void ReadDelegation(std::string_view line);
  void AssignDevices(std::vector<Entry>& nodes) const;
  void MergeGraphs(Profile& profile);

  SizeLimit limit_;
  Section section_ = Section::kOther;
  Columns columns_;
  bool is_benchmark_ = false;
  bool has_heading_ = false;
  bool in_initialization_ = false;
  bool in_delegate_ = false;
  bool starts_report_ = true;
  uint64_t next_graph_ = 0;
  uint64_t reports_ = 0;
  std::vector<Graph> graphs_;  // From the last report.
  Delegation delegation_;      // From the last report.
  Delegation next_delegation_;
};

}  // namespace accelstat::profiles
