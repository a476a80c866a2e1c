// Parses the text or CSV that benchmark_model (TFLite and LiteRT) prints with
// --enable_op_profiling. See profile_summary_formatter.cc and TensorFlow's stats_calculator.cc.
// LiteRT prints a table of the same shape whose counts mean something else
// (profiler_summarizer.cc).
#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "profiles/fields.h"
#include "profiles/lines.h"
#include "profiles/node_table.h"
#include "profiles/tflite_delegates.h"
#include "util/parse.h"

namespace accelstat::profiles {
namespace {

// Returns a row of the CSV as the runtime wrote it, even if a spreadsheet has saved it again.
std::string OriginalCsvRow(std::string_view line, char separator) {
  std::vector<std::string> cells = SplitCells(line, separator);
  for (std::string& cell : cells) cell = WithDecimalPoint(cell);
  return absl::StrJoin(cells, ",");
}

bool CallsSubgraphs(const Entry& node) {
  return node.type == "WHILE" || node.type == "IF" || node.type == "CALL_ONCE" ||
         node.type == "STABLEHLO_WHILE" || node.type == "STABLEHLO_CASE" ||
         node.type == "STABLEHLO_COMPOSITE";
}

class TfliteLog final : public LineFormat {
 public:
  void ReadLine(std::string_view saved_line, bool unfinished) override {
    const std::string text = WithoutCellPadding(saved_line);
    const std::string_view line = text;
    if (section_ == Section::kRows &&
        ReadRow(columns_.csv ? OriginalCsvRow(line, columns_.separator) : text))
      return;
    if (ReadHeading(line)) return;
    if (section_ == Section::kHeader && absl::StrContainsIgnoreCase(line, "node type")) {
      const size_t separator = line.find_first_of(",;\t");
      columns_ = {.csv = absl::StrContainsIgnoreCase(line, "avg_ms"),
                  .separator = separator == std::string_view::npos ? ',' : line[separator],
                  .start = absl::StrContainsIgnoreCase(line, "start"),
                  .times_called = absl::StrContainsIgnoreCase(line, "times called")};
      section_ = Section::kRows;
      return;
    }
    if (!graphs_.empty() && !in_initialization_ && !in_delegate_) ReadFooter(line, unfinished);
    // Other programs' output may appear between the rows.
    if (section_ == Section::kRows &&
        (absl::StrContains(line, '%') || (unfinished && !line.empty() && line[0] != '='))) {
      ++graphs_.back().skipped;
    }
    if (!unfinished || line.ends_with(')')) ReadInferenceTime(line);
    is_benchmark_ = next_log_.delegates.ReadLine(line) || is_benchmark_ ||
                    absl::StrContains(line, "Inference timings in us") ||
                    line.starts_with("Running benchmark for at least");
  }

  absl::StatusOr<Profile> Finish() override {
    if (!limit_.status().ok()) return limit_.status();
    const bool ends_early = !graphs_.empty() && !graphs_.back().table_ended;
    // The primary graph is empty if another signature was run.
    std::erase_if(graphs_,
                  [](const Graph& graph) { return graph.index == 0 && graph.nodes.empty(); });
    if (graphs_.empty() || graphs_.front().nodes.empty()) {
      if (has_heading_ || reports_ > 0) {
        return absl::InvalidArgumentError(
            "this TFLite profile is cut off or damaged, or its columns were changed: it has no "
            "complete row in the Run Order table of the regular runs");
      }
      if (!is_benchmark_) return absl::NotFoundError("");
      if (std::optional<Profile> placement = next_log_.delegates.Placement()) {
        placement->notes.emplace_back(
            "For the operators and their times, run benchmark_model with "
            "--enable_op_profiling=true.");
        return *std::move(placement);
      }
      return absl::InvalidArgumentError(
          "this TFLite log has no operators. Run benchmark_model with --enable_op_profiling=true");
    }
    Profile profile{.format = "tflite"};
    if (ends_early) profile.notes.emplace_back(kEndsEarlyNote);
    if (reports_ > 1) {
      profile.notes.push_back(
          absl::StrCat("The log holds ", reports_, " profiles, of which this is the last."));
    }
    std::vector<uint64_t> indexes;
    for (Graph& graph : graphs_) {
      indexes.push_back(graph.index);
      SetCosts(graph);
    }
    const bool has_runs = graphs_.front().runs.has_value();
    if (graphs_.front().counts_all_calls && !has_runs) {
      profile.notes.emplace_back(
          "The nodes did not run equally often, so the times cover all runs.");
    }
    MergeGraphs(profile);
    log_.delegates.AddTo(profile, indexes);
    if (has_runs || !graphs_.front().counts_all_calls) SetRunTime(profile);
    return profile;
  }

 private:
  enum class Section { kOther, kHeader, kRows };
  struct Columns {
    bool csv = false;
    char separator = ',';
    bool start = false;
    bool times_called = false;
  };
  struct Calls {
    uint64_t count = 0;
    double percent = 0;  // Of the time of all calls in the table.
  };
  struct Graph {
    uint64_t index = 0;
    std::vector<Entry> nodes;       // Until SetCosts(), `per_run` is the time of one call.
    std::vector<Calls> calls;       // Of each node.
    bool counts_all_calls = false;  // In LiteRT's own table, calls are not divided by the runs.
    uint64_t skipped = 0;
    std::optional<uint64_t> runs;  // The number of runs that reached this graph.
    std::optional<double> seconds;
    std::optional<uint64_t> stated_nodes;
    bool table_ended = false;
  };
  // What the runtime logged before a report.
  struct Log {
    TfliteDelegates delegates;
    std::optional<double> inference_seconds;
  };

  bool ReadHeading(std::string_view line) {
    const bool is_title = line.starts_with("=====");
    if (absl::StrContains(line, "Profiling Info for ")) {
      has_heading_ = starts_report_ = true;
      in_initialization_ = absl::StrContains(line, "Initialization");
      in_delegate_ = false;
      next_graph_ = 0;
    } else if (line.starts_with("Primary graph ")) {
      in_delegate_ = false;
      next_graph_ = 0;
    } else if (line.starts_with("Subgraph (index: ") && line.ends_with("profile:")) {
      const std::string_view index = After(line, ": ").value_or("");
      next_graph_ = ParseCount(index.substr(0, index.find_first_of(",;)"))).value_or(1);
    } else if (line.starts_with("Delegate internal:")) {
      in_delegate_ = true;  // The partition's row already includes this time.
    } else if (!is_title) {
      return false;
    }
    if (section_ == Section::kRows) graphs_.back().table_ended = true;
    section_ = Section::kOther;
    if (is_title && absl::StrContains(line, " Run Order ") && !in_initialization_ &&
        !in_delegate_) {
      StartGraph();
    }
    return true;
  }

  void StartGraph() {
    if (std::exchange(starts_report_, false) || next_graph_ == 0) {
      ++reports_;
      graphs_.clear();
      limit_ = {};
      log_ = std::exchange(next_log_, {});
    }
    if (!limit_.TryAdd(0)) return;
    graphs_.push_back({.index = next_graph_});
    section_ = Section::kHeader;
  }

  // The columns are type, [start,] first, avg ms, %, cdf%, mem KB, [times called,] name. Type and
  // name may hold spaces, commas and numbers, so columns are located from the two percentages.
  bool ReadRow(std::string_view line) {
    const std::vector<std::string_view> words =
        absl::StrSplit(line, absl::ByAnyChar(" \t,"), absl::SkipEmpty());
    const size_t before = columns_.start ? 3 : 2;
    const size_t to_name = columns_.times_called ? 4 : 3;
    for (size_t i = before + 1; i + to_name < words.size(); ++i) {
      if (!words[i].ends_with('%') || !words[i + 1].ends_with('%')) continue;
      const std::optional<double> milliseconds = ParseAmount(words[i - 1]);
      const std::optional<uint64_t> calls = columns_.times_called ? ParseCount(words[i + 3]) : 1;
      if (!milliseconds || !calls || !ParseAmount(words[i - before])) return false;
      if (!limit_.TryAdd(line.size())) return true;
      const std::string_view last_of_type = words[i - before - 1];
      Entry node{.name = std::string(line.substr(words[i + to_name].data() - line.data())),
                 .type = std::string(line.data(), last_of_type.data() + last_of_type.size())};
      if (columns_.csv) std::replace(node.name.begin(), node.name.end(), '\t', ',');
      Graph& graph = graphs_.back();
      if (node.name.starts_with("[Builtin]:") || node.name.starts_with("[Delegate]:")) {
        graph.counts_all_calls = true;
        if (node.type != "Delegate/")
          node.type = std::string(absl::StripPrefix(node.type, "Delegate/"));
      }
      node.cost.per_run = *milliseconds / 1e3;
      graph.nodes.push_back(std::move(node));
      graph.calls.push_back({*calls, ParseAmount(absl::StripSuffix(words[i], "%")).value_or(0)});
      return true;
    }
    return false;
  }

  void ReadFooter(std::string_view line, bool unfinished) {
    Graph& graph = graphs_.back();
    if (const auto timings = After(line, "Timings (microseconds): ")) {
      section_ = Section::kOther;
      graph.table_ended = true;
      if (graph.runs || graph.counts_all_calls) return;  // There, `count` is the number of nodes.
      graph.runs = ParseCount(Between(*timings, "count=", " "));
      std::optional<double> microseconds = ParseAmount(Between(*timings, "avg=", " "));
      // If all runs took the same time, the line has no avg.
      if (!absl::StrContains(*timings, "first=") && !unfinished) {
        const std::string_view current = After(*timings, "curr=").value_or("");
        microseconds = ParseAmount(current.substr(0, current.find('(')));
      }
      if (microseconds) graph.seconds = *microseconds / 1e6;
    } else if (line.ends_with(" nodes observed") && !graph.stated_nodes) {
      graph.stated_nodes = ParseCount(line.substr(0, line.find(' ')));
    }
  }

  // TFLite gives microseconds at the end of the line. LiteRT gives `0.44 ms (2000 runs)`.
  void ReadInferenceTime(std::string_view line) {
    const std::optional<std::string_view> rest = After(line, "Inference (avg):");
    if (!rest) return;
    const size_t unit = rest->find(" ms");
    if (const std::optional<double> time = ParseAmount(rest->substr(0, unit))) {
      next_log_.inference_seconds = *time / (unit == std::string_view::npos ? 1e6 : 1e3);
    }
  }

  static void SetCosts(Graph& graph) {
    if (graph.counts_all_calls) return SetCostsFromAllCalls(graph);
    // The calls per run are rounded down, so only its share tells the cost of a node that ran
    // rarely. In old releases every row has 0 calls.
    double seconds = 0;
    double percent = 0;
    for (size_t i = 0; i < graph.nodes.size(); ++i) {
      if (graph.calls[i].count == 0) continue;
      seconds += graph.nodes[i].cost.per_run *= static_cast<double>(graph.calls[i].count);
      percent += graph.calls[i].percent;
    }
    for (size_t i = 0; i < graph.nodes.size() && percent >= 1; ++i) {
      if (graph.calls[i].count == 0)
        graph.nodes[i].cost.per_run = seconds * graph.calls[i].percent / percent;
    }
  }

  // The table does not say how many runs there were. Two partitions' nodes may share a row, so a
  // row may have a multiple of the runs. One call beside many is a language model's prompt.
  static void SetCostsFromAllCalls(Graph& graph) {
    const auto [fewest, most] = std::ranges::minmax(graph.calls, {}, &Calls::count);
    const uint64_t runs = fewest.count;
    const auto is_multiple = [&](const Calls& calls) { return calls.count % runs == 0; };
    const bool has_runs =
        runs > 0 && (runs > 1 || most.count == 1) && std::ranges::all_of(graph.calls, is_multiple);
    double seconds = 0;
    for (size_t i = 0; i < graph.nodes.size(); ++i) {
      Cost& cost = graph.nodes[i].cost;
      const double total = cost.per_run * static_cast<double>(graph.calls[i].count);
      cost = {.per_run = has_runs ? total / static_cast<double>(runs) : total,
              .total = total,
              .calls = graph.calls[i].count};
      seconds += cost.per_run;
    }
    if (!has_runs) return;
    graph.runs = runs;
    graph.seconds = seconds;
  }

  // The table's own total is the sum of its rows, and a GPU's rows hold only the kernels' time.
  void SetRunTime(Profile& profile) const {
    const bool has_kernels = std::ranges::any_of(profile.nodes, [](const Entry& node) {
      return IsTimedByDelegate(node) && node.place != Place::kCpu;
    });
    if (log_.inference_seconds) {
      profile.run_seconds = log_.inference_seconds;
      if (has_kernels) AddRestOfRun(profile);
    } else if (has_kernels && profile.run_seconds) {
      profile.notes.emplace_back(
          "The time per run is the sum of the rows. On a GPU, a whole run may take much longer "
          "than its kernels.");
    }
  }

  void MergeGraphs(Profile& profile) {
    const Graph& primary = graphs_.front();
    const bool has_caller = std::any_of(primary.nodes.begin(), primary.nodes.end(), CallsSubgraphs);
    if (primary.runs.value_or(0) > 0) {
      profile.runs = primary.runs;
      profile.run_seconds = primary.seconds;
    }
    double in_subgraphs = 0;
    for (Graph& graph : graphs_) {
      const uint64_t stated = graph.stated_nodes.value_or(0);
      // Logcat drops the end of a long message.
      profile.skipped +=
          std::max(graph.skipped, stated - std::min<uint64_t>(stated, graph.nodes.size()));
      const bool is_subgraph = &graph != &primary;
      if (is_subgraph && !has_caller) continue;
      // A branch's times are means over only the runs that took it.
      const double share = profile.runs && graph.runs ? static_cast<double>(*graph.runs) /
                                                            static_cast<double>(*profile.runs)
                                                      : 1;
      for (Entry& node : graph.nodes) {
        if (is_subgraph) {
          absl::StrAppend(&node.name, " (subgraph ", graph.index, ")");
          node.cost.per_run *= share;
          in_subgraphs += node.cost.per_run;
        }
        profile.nodes.push_back(std::move(node));
      }
    }
    if (graphs_.size() == 1) return;
    if (!has_caller) {
      profile.notes.emplace_back(
          "Subgraphs are left out, because their callers' rows include them.");
      return;
    }

    // The log does not say which operator calls which subgraph, so only the callers' total self
    // time is known.
    double in_callers = 0;
    size_t callers = 0;
    for (const Entry& node : profile.nodes) {
      if (!CallsSubgraphs(node)) continue;
      in_callers += node.cost.per_run;
      ++callers;
    }
    const double self_share = in_callers > in_subgraphs ? 1 - in_subgraphs / in_callers : 0;
    for (Entry& node : profile.nodes) {
      if (CallsSubgraphs(node)) node.cost.per_run *= self_share;
    }
    if (callers > 1) {
      profile.notes.emplace_back(
          "The log does not say which operator calls which subgraph, so the subgraphs' time is "
          "subtracted from all callers proportionally.");
    }
  }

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
  Log log_;                    // From the last report.
  Log next_log_;
};

}  // namespace

std::unique_ptr<LineFormat> MakeTfliteParser() { return std::make_unique<TfliteLog>(); }

}  // namespace accelstat::profiles
