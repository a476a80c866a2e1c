// Parses the tables that MediaTek's Neuron runtime prints with MTKNN_ENABLE_PROFILER=1.
#include <cstdint>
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

namespace accelstat::profiles {
namespace {

// Returns exactly `count` fields, or none. The last field, the description, may contain commas.
std::vector<std::string_view> StageFields(std::string_view line, int count) {
  std::vector<std::string_view> fields = absl::StrSplit(line, absl::MaxSplits(',', count - 1));
  for (std::string_view& field : fields) field = absl::StripAsciiWhitespace(field);
  if (std::cmp_not_equal(fields.size(), count) || fields.back().empty()) fields.clear();
  return fields;
}

class NeuronProfiler final : public LineFormat {
 public:
  void ReadLine(std::string_view line, bool unfinished) override {
    if (absl::StrContains(line, "(LEVEL ")) return StartTable(line);
    needs_recompile_ |= absl::StrContains(line, "option to re-compile the model");
    // Only rows start with a number.
    if (table_ == Table::kNone || !ParseAmount(line.substr(0, line.find(',')))) return;
    const bool read = table_ == Table::kSummary ? ReadSummaryRow(line) : ReadBreakdownRow(line);
    if (!read && (unfinished || absl::StrContains(line, ','))) ++profile_.skipped;
  }

  absl::StatusOr<Profile> Finish() override {
    if (!limit_.status().ok()) return limit_.status();
    if (profile_.stages.empty()) {
      if (!title_.empty()) {
        return absl::InvalidArgumentError("this Neuron profiler output ends before its first row");
      }
      if (!needs_recompile_) return absl::NotFoundError("");
      return absl::InvalidArgumentError(
          "the Neuron profiler printed no table. Compile the model with ncc-tflite -P1");
    }
    if (lacks_total_)
      profile_.notes.emplace_back("The profile ends early, so stages may be missing.");
    if (reports_ > 1) {
      profile_.notes.push_back(
          absl::StrCat("The log holds ", reports_,
                       " reports, which may be of different models and are listed separately."));
    } else if (inference_ && inference_->calls.value_or(0) > 0) {
      profile_.runs = inference_->calls;
      const auto runs = static_cast<double>(*profile_.runs);
      if (runs > 1 && first_seconds_ && *first_seconds_ <= inference_->seconds) {
        profile_.warm_up_seconds = first_seconds_;
        profile_.run_seconds = (inference_->seconds - *first_seconds_) / (runs - 1);
      } else {
        profile_.run_seconds = inference_->seconds / runs;
        profile_.notes.emplace_back("The time of a run includes the warm-up.");
      }
    }
    return std::move(profile_);
  }

 private:
  enum class Table { kNone, kSummary, kBreakdown };

  void StartTable(std::string_view line) {
    table_ = Table::kNone;
    if (line.ends_with(") - Summary")) table_ = Table::kSummary;
    if (line.ends_with(") - Breakdown")) table_ = Table::kBreakdown;
    is_top_level_ = absl::StrContains(line, "(LEVEL 1)");
    if (table_ == Table::kBreakdown && !is_top_level_) table_ = Table::kNone;
    if (table_ != Table::kSummary) return;
    if (is_top_level_) {
      ++reports_;
      lacks_total_ = true;
    }
    title_ = line.substr(0, line.rfind(" - "));
    if (reports_ > 1) absl::StrAppend(&title_, ", report ", reports_);
  }

  // The columns are Time, Ratio, ExeTimes, Time/Inf. and Description.
  bool ReadSummaryRow(std::string_view line) {
    const std::vector<std::string_view> fields = StageFields(line, 5);
    if (fields.empty() || !fields[1].ends_with('%')) return false;
    if (fields[4] == "Total") {
      lacks_total_ = lacks_total_ && !is_top_level_;
      table_ = Table::kNone;
      return true;
    }
    if (!limit_.TryAdd(title_.size() + fields[4].size())) return true;
    Stage stage{.table = title_,
                .name = std::string(fields[4]),
                .seconds = ParseAmount(fields[0]).value_or(0) / 1e3,
                .calls = ParseCount(fields[2])};
    if (const auto per_run = ParseAmount(fields[3])) stage.seconds_per_run = *per_run / 1e3;
    if (is_top_level_ && stage.name == "Inference") inference_ = stage;
    profile_.stages.push_back(std::move(stage));
    return true;
  }

  // The columns are Time, GraphIdx, ExeIdx and Description.
  bool ReadBreakdownRow(std::string_view line) {
    const std::vector<std::string_view> fields = StageFields(line, 4);
    if (fields.empty()) return false;
    if (fields[1].starts_with('-') && fields[2] == "#0" && fields[3] == "Inference") {
      first_seconds_ = ParseAmount(fields[0]).value_or(0) / 1e3;
    }
    return true;
  }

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

}  // namespace

std::unique_ptr<LineFormat> MakeNeuronParser() { return std::make_unique<NeuronProfiler>(); }

}  // namespace accelstat::profiles
