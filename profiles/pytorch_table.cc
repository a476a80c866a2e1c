// Parses what key_averages().table() prints (torch/autograd/profiler_util.py). After the name come
// Self CPU %, Self CPU, CPU total %, CPU total and CPU time avg. If a device was timed, Self
// DEVICE, Self DEVICE %, DEVICE total and DEVICE time avg follow. Memory may come before the calls.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "profiles/fields.h"
#include "profiles/lines.h"
#include "profiles/node_table.h"
#include "profiles/pytorch_operators.h"
#include "util/parse.h"

namespace accelstat::profiles {
namespace {

std::optional<double> TorchMicroseconds(std::string_view text) {
  constexpr std::pair<std::string_view, double> kUnits[] = {{"us", 1}, {"ms", 1e3}, {"s", 1e6}};
  for (const auto& [unit, factor] : kUnits) {
    if (!absl::ConsumeSuffix(&text, unit)) continue;
    const std::optional<double> number = ParseAmount(text);
    return number ? ValidAmount(*number * factor) : std::nullopt;
  }
  return std::nullopt;
}

// The table does not say what a row is, so this goes by the name.
TorchOperator::Kind KindOfTorchRow(std::string_view name) {
  if (absl::StrContains(name, "::")) return TorchOperator::Kind::kOperator;
  for (const std::string_view prefix : {"cuda", "cu", "hip", "ur", "ze"}) {
    if (name.starts_with(prefix) && name.size() > prefix.size() &&
        absl::ascii_isupper(name[prefix.size()])) {
      return TorchOperator::Kind::kDriver;
    }
  }
  return TorchOperator::Kind::kBlock;
}

class TorchTable final : public LineFormat {
 public:
  explicit TorchTable(std::string named_device) : named_device_(std::move(named_device)) {}

  void ReadLine(std::string_view line, bool unfinished) override {
    if (line.starts_with("Name") && absl::StrContains(line, "Self CPU %")) {
      ++tables_;
      const std::string_view rest = After(line, "CPU time avg").value_or("");
      table_ = {.device = std::string(
                    Between(absl::StripLeadingAsciiWhitespace(rest).substr(0, 20), "Self ", " "))};
      if (table_.device == "CPU") table_.device.clear();
      limit_ = {};
    } else if (tables_ == 0) {
      return;
    } else if (const auto total = After(line, " time total: ");
               total && line.starts_with("Self ")) {
      (line.starts_with("Self CPU") ? table_.host_total : table_.device_total) =
          TorchMicroseconds(*total);
    } else if (!table_.host_total && !ReadRow(line) &&
               (absl::StrContains(line, '%') || (unfinished && line[0] != '-'))) {
      ++table_.skipped;
    }
  }

  absl::StatusOr<Profile> Finish() override {
    if (tables_ == 0) return absl::NotFoundError("");
    if (!limit_.status().ok()) return limit_.status();
    if (table_.rows.empty())
      return absl::InvalidArgumentError(
          "this PyTorch table is cut off or damaged, and has no complete row");
    TorchSums sums{.device = table_.device};
    const bool lists_operators = std::ranges::any_of(table_.rows, [](const Row& row) {
      return row.host_total > 0 && row.device > 0 && absl::StrContains(row.name, "::");
    });
    double host_left = table_.host_total.value_or(0);
    double device_left = table_.device_total.value_or(0);
    for (const Row& row : table_.rows) {
      TorchOperator op = OperatorOf(row, lists_operators);
      host_left -= row.host;
      device_left -= op.device.microseconds;
      if (op.kind == TorchOperator::Kind::kBlock && row.calls > 0 &&
          (row.name == "ProfilerStep*" ||
           (!sums.runs && table_.device.empty() && table_.host_total &&
            row.host_total >= 0.999 * *table_.host_total))) {
        sums.runs = row.calls;
        sums.run_microseconds = row.host_total / static_cast<double>(row.calls);
      }
      sums.operators.push_back(std::move(op));
    }
    // The rows are rounded, and `row_limit` leaves some out.
    const bool lacks_host = host_left > 0.002 * table_.host_total.value_or(0);
    const bool lacks_device = device_left > 0.002 * table_.device_total.value_or(0);
    if (lacks_device) sums.operators.push_back({.name = kLeftOut, .device = {device_left}});
    Profile profile = TorchProfile(sums, named_device_);
    if (lacks_host) AddHostLeftOut(host_left / 1e6, profile);
    if (lacks_host || lacks_device)
      profile.notes.emplace_back(
          "The table leaves rows out. Print it with row_limit=-1 to see them all.");
    if (!table_.host_total) profile.notes.emplace_back(kEndsEarlyNote);
    if (tables_ > 1)
      profile.notes.push_back(
          absl::StrCat("The log holds ", tables_, " tables, of which this is the last."));
    profile.skipped = table_.skipped;
    return profile;
  }

 private:
  static constexpr char kLeftOut[] = "(rows left out)";

  struct Row {
    std::string name;
    double host = 0;
    double host_total = 0;
    double device = 0;
    double device_total = 0;
    uint64_t calls = 0;
  };
  struct Table {
    std::string device;
    std::vector<Row> rows;
    std::unordered_map<std::string, size_t> numbers;
    std::optional<double> host_total;
    std::optional<double> device_total;
    uint64_t skipped = 0;
  };

  bool ReadRow(std::string_view line) {
    const std::vector<std::string_view> words =
        absl::StrSplit(line, absl::ByAnyChar(" \t"), absl::SkipEmpty());
    const size_t times = table_.device.empty() ? 5 : 9;
    for (size_t i = 1; i + times < words.size(); ++i) {
      const std::optional<double> host = TorchMicroseconds(words[i + 1]);
      const std::optional<double> host_total = TorchMicroseconds(words[i + 3]);
      if (!(words[i].ends_with('%') || words[i] == "NaN") || !host || !host_total) continue;
      const std::optional<double> device = times == 5 ? 0 : TorchMicroseconds(words[i + 5]);
      const std::optional<double> device_total = times == 5 ? 0 : TorchMicroseconds(words[i + 7]);
      size_t at = i + times;
      while (at + 2 < words.size() && absl::EndsWithIgnoreCase(words[at + 1], "b") &&
             words[at + 1].size() <= 2)
        at += 2;
      const std::optional<uint64_t> calls = ParseCount(words[at]);
      if (!device || !device_total || !calls) return false;
      if (!limit_.TryAdd(line.size())) return true;
      // Grouping by shape or stack repeats a name. A block also has a row for its span on the
      // device.
      const std::string name(line.data(), words[i - 1].data() + words[i - 1].size());
      const auto [found, added] =
          table_.numbers.try_emplace(absl::StrCat(*host_total > 0, name), table_.rows.size());
      Row& row = added ? table_.rows.emplace_back(Row{name}) : table_.rows[found->second];
      row.host += *host;
      row.host_total += *host_total;
      row.device += *device;
      row.device_total += *device_total;
      row.calls += *calls;
      return true;
    }
    return false;
  }

  // A kernel's time is in its own row, and again in that of the operator that launched it.
  TorchOperator OperatorOf(const Row& row, bool lists_operators) const {
    TorchOperator op{.name = row.name, .kind = KindOfTorchRow(row.name)};
    if (row.host_total == 0 && row.device > 0) {
      op.kind = row.name.starts_with("Memcpy ") ? TorchOperator::Kind::kCopy
                                                : TorchOperator::Kind::kKernel;
      const bool is_block = table_.numbers.contains(absl::StrCat(1, row.name));
      if (!lists_operators && !is_block) op.device = {row.device, row.calls};
      return op;
    }
    (row.device_total > 0 ? op.launching : op.alone) = {row.host, row.calls};
    if (row.device > 0 && lists_operators) op.device = {row.device, row.calls};
    if (row.name == "aten::copy_" && row.device > 0) op.kind = TorchOperator::Kind::kCopy;
    return op;
  }

  static void AddHostLeftOut(double seconds, Profile& profile) {
    const bool all_on_cpu = std::ranges::all_of(profile.nodes, [](const Entry& node) {
      return node.place == Place::kCpu || node.place == Place::kOverhead;
    });
    const auto on_cpu = std::ranges::find(profile.nodes, Place::kCpu, &Entry::place);
    const bool is_on_cpu = all_on_cpu && on_cpu != profile.nodes.end();
    profile.nodes.push_back(
        {.name = kLeftOut,
         .type = kLeftOut,
         .device = is_on_cpu ? on_cpu->device : "",
         .place = is_on_cpu ? Place::kCpu : Place::kUnknown,
         .nodes = 0,
         .cost = {.per_run = seconds / static_cast<double>(profile.runs.value_or(1)),
                  .total = seconds}});
  }

  std::string named_device_;
  SizeLimit limit_;
  Table table_;  // The last one.
  uint64_t tables_ = 0;
};

}  // namespace

std::unique_ptr<LineFormat> MakeTorchTableParser(const ReadOptions& options) {
  return std::make_unique<TorchTable>(options.device);
}

}  // namespace accelstat::profiles
