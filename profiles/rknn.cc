// Parses the layer table of Rockchip's RKNN. The toolkit prints it without times when it converts a
// model, and with times from eval_perf. Its columns vary with the release:
//
//   ID OpType DataType Target InputShape OutputShape Cycles(DDR/NPU/Total) Time(us) ... FullName
//   ID OpType DataType Target InputShape OutputShape DDR Cycles NPU Cycles Total Cycles Time(us)
//   ...
#include <algorithm>
#include <optional>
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
#include "util/parse.h"

namespace accelstat::profiles {
namespace {

// The first and last layers are always on the CPU, and only pass the tensors in and out.
std::optional<Place> PlaceOfRknnLayer(std::string_view type, std::string_view target) {
  if (target == "NPU" || target == "GPU") return Place::kAccelerator;
  if (target != "CPU") return std::nullopt;
  return type == "InputOperator" || type == "OutputOperator" ? Place::kCopy : Place::kCpu;
}

class RknnTables final : public LineFormat {
 public:
  void ReadLine(std::string_view line, bool unfinished) override {
    // The toolkit's log puts `D RKNN: [20:41:40.895] ` before each line.
    if (const auto logged = After(line, "RKNN: [")) line = After(*logged, "]").value_or("");
    if (!in_table_ && !absl::StrContains(line, "OpType")) return;
    const Words words = absl::StrSplit(line, absl::ByAnyChar(" \t"), absl::SkipEmpty());
    if (words.size() > 3 && words[0] == "ID" && words[1] == "OpType" && words[3] == "Target") {
      EndTable();
      in_table_ = true;
      has_times_ = absl::StrContains(line, "Time(us)");
      cycle_columns_ = absl::StrContains(line, "Cycles(") ? 1 : 3;
    } else if (absl::StrContains(line, "Total Operator Elapsed")) {
      has_total_ = true;
      EndTable();
    } else if (in_table_ && !words.empty() && ParseCount(words[0])) {
      if (!ReadRow(words, unfinished)) ++skipped_;
    } else if (!rows_.empty() && !words.empty() && !words[0].starts_with("--")) {
      EndTable();
    }
  }

  absl::StatusOr<Profile> Finish() override {
    EndTable();
    for (const absl::Status& status : {limit_.status(), timed_.status(), placed_.status()}) {
      if (!status.ok()) return status;
    }
    Profile profile{.format = "rknn", .skipped = skipped_};
    profile.nodes = std::move(timed_.entries());
    if (profile.nodes.empty()) {
      profile.unit = Unit::kNodes;
      profile.nodes = std::move(placed_.entries());
      std::erase_if(profile.nodes, [](const Entry& node) { return node.place == Place::kCopy; });
    } else if (!has_total_) {
      profile.notes.emplace_back(kEndsEarlyNote);
    }
    if (profile.nodes.empty()) {
      if (skipped_ == 0) return absl::NotFoundError("");
      return absl::InvalidArgumentError("this RKNN layer table has no complete row");
    }
    for (Entry& node : profile.nodes) {
      const auto tables = static_cast<double>(node.cost.calls.value_or(1));
      node.cost = {.per_run = profile.unit == Unit::kNodes ? 1 : node.cost.per_run / tables};
    }
    if (timed_tables_ > 1) {
      profile.notes.push_back(
          absl::StrCat("The log holds ", timed_tables_,
                       " tables. A layer that is in several has its mean time."));
    }
    return profile;
  }

 private:
  using Words = std::vector<std::string_view>;
  struct Row {
    std::string id;
    Entry layer;
  };

  // Some cells may be blank, but none before the time, and the name is last.
  bool ReadRow(const Words& words, bool unfinished) {
    constexpr size_t kFirstShape = 4;
    if (words.size() <= kFirstShape) return false;
    const std::optional<Place> place = PlaceOfRknnLayer(words[1], words[3]);
    const auto cycles =
        std::find_if(words.begin() + kFirstShape, words.end(),
                     [](std::string_view word) { return absl::ascii_isdigit(word[0]); });
    if (!place || words.end() - cycles < cycle_columns_ + 2) return false;
    const std::optional<double> microseconds = has_times_ ? ParseAmount(cycles[cycle_columns_]) : 0;
    if (!microseconds || (unfinished && !absl::StrContains(words.back(), ':'))) return false;
    if (!limit_.TryAdd(words[1].size() + words.back().size())) return true;
    rows_.push_back({std::string(words[0]),
                     {.name = std::string(words.back()),
                      .type = std::string(words[1]),
                      .device = std::string(words[3]),
                      .place = *place,
                      .cost = {.per_run = *microseconds / 1e6}}});
    return true;
  }

  // Older toolkits print a column of times that are all 0 when they convert a model.
  void EndTable() {
    const bool is_timed = std::any_of(rows_.begin(), rows_.end(),
                                      [](const Row& row) { return row.layer.cost.per_run > 0; });
    NodeTable& table = is_timed ? timed_ : placed_;
    for (const auto& [id, layer] : rows_) {
      const std::optional<size_t> number =
          table.FindOrAdd(layer.name, layer.type, layer.device, id);
      if (!number) break;
      Entry& node = table.entries()[*number];
      node.place = layer.place;
      node.cost.per_run += layer.cost.per_run;
      node.cost.calls = node.cost.calls.value_or(0) + 1;
    }
    if (is_timed) ++timed_tables_;
    if (limit_.status().ok()) limit_ = SizeLimit();
    rows_.clear();
    in_table_ = false;
  }

  bool in_table_ = false;
  bool has_times_ = false;
  int cycle_columns_ = 1;
  SizeLimit limit_;  // Of `rows_`.
  std::vector<Row> rows_;

  NodeTable timed_;
  NodeTable placed_;
  uint64_t timed_tables_ = 0;
  uint64_t skipped_ = 0;
  bool has_total_ = false;
};

}  // namespace

std::unique_ptr<LineFormat> MakeRknnParser() { return std::make_unique<RknnTables>(); }

}  // namespace accelstat::profiles
