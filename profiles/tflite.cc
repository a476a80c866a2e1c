// Parses the text or CSV that benchmark_model (TFLite and LiteRT) prints with
// --enable_op_profiling. See profile_summary_formatter.cc and TensorFlow's stats_calculator.cc.
#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "profiles/fields.h"
#include "profiles/lines.h"
#include "profiles/node_table.h"

namespace accelstat::profiles {
namespace {

// Uses the first keyword found in `name`. Other delegates, such as NNAPI's, Core ML's and
// MediaTek's, may pick the chip themselves.
Place PlaceOfDelegate(std::string_view name) {
  constexpr std::pair<std::string_view, Place> kDelegates[] = {
      {"xnnpack", Place::kCpu},         {"flex", Place::kCpu},
      {"gpu", Place::kAccelerator},     {"metal", Place::kAccelerator},
      {"hexagon", Place::kAccelerator}, {"edgetpu", Place::kAccelerator},
      {"ethos-u", Place::kAccelerator}, {"dispatch_op", Place::kAccelerator}};
  for (const auto& [word, place] : kDelegates) {
    if (absl::StrContainsIgnoreCase(name, word)) return place;
  }
  return Place::kDelegate;
}

// Returns true for delegates and for operators that represent a precompiled part of the graph.
bool IsPartition(std::string_view type) {
  return (absl::StrContainsIgnoreCase(type, "delegate") && type != "ModifyGraphWithDelegate") ||
         type.starts_with("LITERT_") || type == "DISPATCH_OP" || type == "edgetpu-custom-op" ||
         type == "ethos-u";
}

// Most XNNPACK operator types look like "Add (ND, QS8)".
bool IsXnnpackRow(const Entry& node) {
  return node.name.starts_with("Delegate/") && absl::ascii_isupper(node.type[0]) &&
         absl::StrContains(node.type, " (");
}

bool CallsSubgraphs(const Entry& node) {
  return node.type == "WHILE" || node.type == "IF" || node.type == "CALL_ONCE" ||
         node.type == "STABLEHLO_WHILE" || node.type == "STABLEHLO_CASE" ||
         node.type == "STABLEHLO_COMPOSITE";
}

class TfliteLog final : public LineFormat {
 public:
  void ReadLine(std::string_view line, bool unfinished) override {
    if (section_ == Section::kRows && ReadRow(line)) return;
    if (ReadHeading(line)) return;
    if (section_ == Section::kHeader && absl::StrContains(line, "node type")) {
      columns_ = {.csv = absl::StrContains(line, "avg_ms"),
                  .start = absl::StrContains(line, "start"),
                  .times_called = absl::StrContains(line, "times called")};
      section_ = Section::kRows;
      return;
    }
    if (!graphs_.empty() && !in_initialization_ && !in_delegate_) ReadFooter(line, unfinished);
    // Other programs' output may appear between the rows.
    if (section_ == Section::kRows &&
        (absl::StrContains(line, '%') || (unfinished && !line.starts_with('=')))) {
      ++graphs_.back().skipped;
    }
    ReadDelegation(line);
    is_benchmark_ = is_benchmark_ || absl::StrContains(line, "Inference timings in us") ||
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
            "this TFLite profile is cut off or damaged: it has no complete row in the Run Order "
            "table of the regular runs");
      }
      if (!is_benchmark_) return absl::NotFoundError("");
      return absl::InvalidArgumentError(
          "this TFLite log has no operators. Run benchmark_model with --enable_op_profiling=true");
    }
    Profile profile{.format = "tflite"};
    if (ends_early) profile.notes.emplace_back(kEndsEarlyNote);
    if (reports_ > 1) {
      profile.notes.push_back(
          absl::StrCat("The log holds ", reports_, " profiles, of which this is the last."));
    }
    MergeGraphs(profile);
    AssignDevices(profile.nodes);
    for (const auto& [key, coverage] : delegation_.coverage) profile.coverage.push_back(coverage);
    for (const std::string& note : delegation_.notes) profile.notes.push_back(note);
    return profile;
  }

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
      next_graph_ = ParseCount(index.substr(0, index.find_first_of(",)"))).value_or(1);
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
      delegation_ = std::exchange(next_delegation_, {});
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
      // The time is per call, and the calls per run are rounded down.
      node.cost.per_run = *milliseconds * static_cast<double>(std::max<uint64_t>(*calls, 1)) / 1e3;
      graphs_.back().nodes.push_back(std::move(node));
      return true;
    }
    return false;
  }

  void ReadFooter(std::string_view line, bool unfinished) {
    Graph& graph = graphs_.back();
    if (const auto timings = After(line, "Timings (microseconds): ")) {
      section_ = Section::kOther;
      graph.table_ended = true;
      if (graph.runs) return;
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

  void ReadDelegation(std::string_view line) {
    constexpr size_t kMaxLines = 10'000;
    constexpr size_t kMaxLength = 1'000;
    Delegation& log = next_delegation_;
    if (line.size() > kMaxLength || log.coverage.size() + log.notes.size() > kMaxLines) return;

    if (const auto nodes = ParseCount(Between(line, "Replacing ", " "))) {
      const std::string delegate(Between(line, " node(s) with delegate (", ") node"));
      if (delegate.empty()) return;
      const std::string_view rest = After(line, " for subgraph ").value_or("");
      const uint64_t graph = ParseCount(rest.substr(0, rest.find_first_of(" ."))).value_or(0);
      log.coverage[{graph, delegate}] = {
          .delegate = graph == 0 ? delegate : absl::StrCat(delegate, " (subgraph ", graph, ")"),
          .nodes = *nodes,
          .of_nodes = ParseCount(Between(line, " out of ", " ")),
          .partitions = ParseCount(Between(line, " yielding ", " "))};
      log.delegates.insert(delegate);
    } else if (const std::string_view applied = Between(line, "Explicitly applied ", " delegate");
               !applied.empty()) {
      if (absl::StrContains(line, "completely executed")) {
        log.notes.insert(absl::StrCat("The ", applied, " delegate took the whole graph."));
      } else if (absl::StrContains(line, "partially executed")) {
        log.notes.insert(absl::StrCat("The ", applied, " delegate took a part of the graph."));
      } else {
        return;
      }
      log.delegates.emplace(applied);
    } else if (const std::string_view idle = Between(line, "Though ", " delegate is explicitly");
               !idle.empty()) {
      log.notes.insert(absl::StrCat("The ", idle, " delegate took none of the graph."));
    } else {
      return;
    }
    is_benchmark_ = true;
  }

  void AssignDevices(std::vector<Entry>& nodes) const {
    std::set<Place> others;
    for (const std::string& name : delegation_.delegates) others.insert(PlaceOfDelegate(name));
    const bool has_xnnpack =
        others.erase(Place::kCpu) > 0 || std::any_of(nodes.begin(), nodes.end(), IsXnnpackRow);
    for (Entry& node : nodes) {
      const std::string type = node.type.substr(0, node.type.find('/'));
      if (node.name.starts_with("Delegate/")) {
        // XNNPACK and the GPU delegate list their own operators without naming the delegate. GPU
        // operators are in lower case, like "convolution_2d 0 -> relu 1".
        const bool capital = absl::ascii_isupper(node.type[0]);
        if (IsXnnpackRow(node) || (capital && has_xnnpack && others.empty())) {
          node.device = "XNNPACK";
          node.place = Place::kCpu;
        } else {
          node.device = "delegate";
          node.place = !capital && others.size() == 1 ? *others.begin() : Place::kDelegate;
        }
      } else if (IsPartition(type) || delegation_.delegates.contains(type)) {
        node.device = type;
        node.place = PlaceOfDelegate(type);
      } else {
        node.device = "CPU";
        node.place = Place::kCpu;
      }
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
  Delegation delegation_;      // From the last report.
  Delegation next_delegation_;
};

}  // namespace

std::unique_ptr<LineFormat> MakeTfliteParser() { return std::make_unique<TfliteLog>(); }

}  // namespace accelstat::profiles
