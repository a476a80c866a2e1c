#include "profiles/openvino.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "profiles/fields.h"
#include "profiles/trace_event.h"
#include "util/parse.h"

namespace accelstat::profiles {
namespace {

constexpr std::string_view kLayerStatuses[] = {"EXECUTED", "NOT_RUN", "OPTIMIZED_OUT"};

// The Python benchmark_app prefixes the enum's name.
std::string LayerStatus(std::string_view text) {
  return absl::AsciiStrToUpper(absl::StripPrefix(absl::StripAsciiWhitespace(text), "Status."));
}

bool IsLayerStatus(std::string_view text) {
  return std::ranges::count(kLayerStatuses, LayerStatus(text)) > 0;
}

// Returns the device that a kernel's name proves, or "".
std::string_view DeviceOfKernel(std::string_view kernel) {
  // These are the only kernel types that the NPU plugin reports (convertLayersToIeProfilingInfo).
  if (kernel == "DPU" || kernel == "Shave" || kernel == "DMA") return "NPU";
  if (kernel == "GPU" || absl::StrContains(kernel, "_gpu_")) return "GPU";
  // From the CPU plugin's iml_type_mapper.cpp.
  for (const std::string_view prefix :
       {"jit_", "brgconv_", "brgemm_", "ref_any", "acl_", "dw_acl", "winograd_acl", "gemm_acl",
        "gemm_any", "gemm_avx", "gemm_blas", "gemm_mlas", "gemm_sse42"}) {
    if (kernel.starts_with(prefix)) return "CPU";
  }
  return "";
}

// Parses a number in units of `unit` milliseconds, or Python's timedelta, such as 0:00:00.000137.
std::optional<double> LayerMilliseconds(std::string_view text, double unit = 1) {
  const std::vector<std::string_view> parts = absl::StrSplit(text, ':');
  if (parts.size() != 1 && parts.size() != 3) return std::nullopt;
  double sum = 0;
  for (const std::string_view part : parts) {
    const std::optional<double> number = ParseAmount(WithDecimalPoint(part));
    if (!number) return std::nullopt;
    sum = sum * 60 + *number;
  }
  return ValidAmount(sum * (parts.size() == 1 ? unit : 1e3));
}

// Returns the value after `label` in a row of -pc. A long value runs into the next label.
std::string_view ConsoleValue(std::string_view line, std::string_view label) {
  std::string_view value = absl::StripLeadingAsciiWhitespace(After(line, label).value_or(""));
  for (const std::string_view end : {" ", "\t", "execType:", "realTime", "cpu:", "cpuTime"})
    value = value.substr(0, value.find(end));
  return value;
}

Place PlaceOfOpenVinoDevice(std::string_view device) {
  constexpr std::pair<std::string_view, Place> kDevices[] = {
      {"CPU", Place::kCpu},         {"GPU", Place::kAccelerator}, {"NPU", Place::kAccelerator},
      {"GNA", Place::kAccelerator}, {"AUTO", Place::kDelegate},   {"HETERO", Place::kDelegate},
      {"MULTI", Place::kDelegate},  {"BATCH", Place::kDelegate}};
  for (const auto& [prefix, place] : kDevices) {
    if (absl::StartsWithIgnoreCase(device, prefix)) return place;
  }
  return Place::kUnknown;
}

// Recognizes benchmark_app's settings and results report, and its console output.
bool IsFromBenchmarkApp(std::string_view line) {
  return line.starts_with("Command line parameters") || line.starts_with("Configuration setup") ||
         line.starts_with("Execution results") || line.starts_with("[Step 1/") ||
         absl::StrContains(line, "\"cmd_options\"") ||
         absl::StrContains(line, "\"execution_results\"");
}

}  // namespace

void OpenVinoReport::ReadLine(std::string_view saved_line, bool unfinished) {
  const std::string text = WithoutCellPadding(saved_line);
  const std::string_view line = text;
  if (ReadHeader(line)) {
    StartTable();
  } else if (absl::StrContains(line, "layerType:") && absl::StrContains(line, "realTime")) {
    ReadConsoleRow(line, unfinished);
  } else if (absl::StrContains(line, "Performance counts ") ||
             absl::StrContains(line, "Total time:")) {
    table_is_open_ = false;
  } else if (separator_ == 0) {
    is_benchmark_ = is_benchmark_ || IsFromBenchmarkApp(line);
  } else if (!ReadRow(line)) {
    const bool is_total = std::ranges::count(SplitCells(line, separator_), "Total") > 0;
    if (is_total && !absl::StrContains(line, "EXECUTED")) table_is_open_ = false;
    // Python's sorted report splits its header, which leaves a quote on a line of its own.
    if (table_is_open_ && line != "\"" && !line.empty()) ++skipped_;
  }
}

bool OpenVinoReport::ReadHeader(std::string_view line) {
  const size_t separator = line.find_first_of(";,\t");
  if (separator == std::string_view::npos || !absl::StrContainsIgnoreCase(line, "layerName"))
    return false;
  std::vector<std::string> titles = SplitCells(absl::AsciiStrToLower(line), line[separator]);
  for (std::string& title : titles) absl::StripAsciiWhitespace(&title);
  std::vector<size_t> columns;
  for (const std::string_view title :
       {"layername", "execstatus", "layertype", "exectype", "realtime (ms)"}) {
    columns.push_back(std::ranges::find(titles, title) - titles.begin());
    if (columns.back() == titles.size()) return false;
  }
  separator_ = line[separator];
  moved_columns_ = columns == std::vector<size_t>{0, 1, 2, 3, 4} && titles.size() > 5
                       ? std::vector<size_t>()
                       : columns;
  return true;
}

// Names are not quoted and may hold the separator, so the fields are found from the right.
bool OpenVinoReport::ReadRow(std::string_view line) {
  std::vector<std::string> cells = SplitCells(line, separator_);
  for (std::string& cell : cells) absl::StripAsciiWhitespace(&cell);
  if (const std::vector<size_t>& at = moved_columns_; !at.empty()) {
    cells.resize(std::max(cells.size(), std::ranges::max(at) + 1));
    if (!IsLayerStatus(cells[at[1]])) return false;
    Add({cells[at[0]], cells[at[1]], cells[at[2]], cells[at[3]], LayerMilliseconds(cells[at[4]])});
    return true;
  }
  for (size_t end = cells.size(); end > 5; --end) {
    const auto status = cells.begin() + static_cast<ptrdiff_t>(end - 5);
    if (!IsLayerStatus(*status)) continue;
    Add({absl::StrJoin(cells.begin(), status, {&separator_, 1}), status[0], status[1], status[2],
         LayerMilliseconds(status[3])});
    return true;
  }
  return false;
}

// The order of the columns and the unit differ between releases, so values are found by their
// labels.
void OpenVinoReport::ReadConsoleRow(std::string_view line, bool unfinished) {
  std::string_view name = absl::StripPrefix(line.substr(0, line.find("layerType:")), "[ INFO ]");
  name = absl::StripAsciiWhitespace(name);
  const auto* const status = std::ranges::find_if(
      kLayerStatuses, [&](std::string_view one) { return name.ends_with(one); });
  if (status == std::end(kLayerStatuses)) return;
  name = absl::StripAsciiWhitespace(absl::StripSuffix(absl::StripSuffix(name, *status), "Status."));
  is_console_ = true;
  if (!table_is_open_) StartTable();
  std::optional<double> milliseconds =
      absl::StrContains(line, "realTime (ms):")
          ? LayerMilliseconds(ConsoleValue(line, "realTime (ms):"))
          : LayerMilliseconds(ConsoleValue(line, "realTime:"), 1e-3);
  if (unfinished && !absl::StrContains(After(line, "realTime").value_or(""), "cpu"))
    milliseconds.reset();
  if (*status != "EXECUTED" || !nodes_.status().ok()) return;
  Add({name, *status, ConsoleValue(line, "layerType:"), ConsoleValue(line, "execType:"),
       milliseconds, milliseconds ? repeats_[std::string(name)]++ : 0});
}

void OpenVinoReport::StartTable() {
  table_is_open_ = true;
  table_is_counted_ = false;
  repeats_.clear();
}

bool OpenVinoReport::Read(simdjson::dom::object layer) {
  simdjson::dom::element time;
  if (layer["real_time"].get(time) || (layer["status"].error() && layer["exec_type"].error()))
    return false;
  is_json_ = true;
  double number = 0;
  const bool is_number = !time.get(number);
  const std::string_view text = StringMember(layer, "real_time");
  const bool has_node_name = !layer["node_name"].error();
  is_profiling_info_ |= has_node_name && !absl::StrContains(text, ':');
  Add({StringMember(layer, has_node_name ? "node_name" : "name"), StringMember(layer, "status"),
       StringMember(layer, "node_type"), StringMember(layer, "exec_type"),
       is_number ? ValidAmount(number) : LayerMilliseconds(text)});
  return true;
}

void OpenVinoReport::SetDamage(const JsonRecords::Damage& damage) {
  if (!is_json_) return;
  skipped_ += damage.skipped;
  table_is_open_ = damage.cut_off;
}

void OpenVinoReport::Add(const Layer& layer) {
  const bool ran = LayerStatus(layer.status) == "EXECUTED";
  if (!ran && IsLayerStatus(layer.status)) return;
  if (!ran || !layer.milliseconds) {
    ++skipped_;
    return;
  }
  const std::optional<size_t> node =
      nodes_.FindOrAdd(layer.name, layer.type.empty() ? "unknown" : layer.type,
                       DeviceOfKernel(layer.kernel), absl::StrCat(layer.repeat));
  if (!node) return;
  if (*node == sums_.size()) sums_.emplace_back();
  // Python's JSON may list all requests as one table.
  const bool starts_again =
      is_json_ && !layer.name.empty() && *node == 0 && sums_[0].last_table == tables_;
  if (!std::exchange(table_is_counted_, true) || starts_again) ++tables_;
  sums_[*node].milliseconds += *layer.milliseconds;
  sums_[*node].last_table = tables_;
}

// Only HETERO splits a model, so if the kernels' names show one device, it ran the other layers
// too.
void OpenVinoReport::AssignDevices(Profile& profile) const {
  std::set<std::string> proven;
  for (const Entry& node : profile.nodes) {
    if (!node.device.empty()) proven.insert(node.device);
  }
  const bool may_split = absl::StartsWithIgnoreCase(device_, "HETERO");
  const std::string rest = proven.size() == 1 && !may_split ? *proven.begin()
                           : proven.empty() || may_split    ? device_
                                                            : "";
  for (Entry& node : profile.nodes) {
    if (node.device.empty()) node.device = rest;
    node.place = PlaceOfOpenVinoDevice(node.device);
  }
  const auto is_named = [&](const std::string& device) {
    return absl::StartsWithIgnoreCase(device_, device);
  };
  if (!proven.empty() && !device_.empty() && PlaceOfOpenVinoDevice(device_) != Place::kDelegate &&
      !std::ranges::all_of(proven, is_named)) {
    profile.notes.push_back(
        absl::StrCat("--profile_device says ", device_, ", but the kernels' names show the ",
                     absl::StrJoin(proven, " and the "), ". This report goes by the kernels."));
  }
  if (std::ranges::any_of(profile.nodes, [](const Entry& node) { return node.device.empty(); })) {
    profile.notes.emplace_back("OpenVINO's report does not say which device ran a layer.");
  }
}

absl::StatusOr<Profile> OpenVinoReport::Finish() {
  if (!nodes_.status().ok()) return nodes_.status();
  if (sums_.empty()) {
    if (separator_ != 0 || is_json_ || is_console_) {
      return absl::InvalidArgumentError(
          table_is_open_ || skipped_ > 0
              ? "this OpenVINO report is cut off or damaged, and has no complete layer"
              : "no layer in this OpenVINO report was executed");
    }
    if (!is_benchmark_) return absl::NotFoundError("");
    return absl::InvalidArgumentError(
        "this output of OpenVINO's benchmark_app has no table of layers. Add -report_type "
        "average_counters, and pass benchmark_average_counters_report.csv");
  }
  Profile profile{.format = "openvino", .nodes = std::move(nodes_.entries()), .skipped = skipped_};
  const bool last_table_is_cut = table_is_open_ && table_is_counted_;
  for (size_t i = 0; i < sums_.size(); ++i) {
    const bool was_cut = last_table_is_cut && sums_[i].last_table < tables_;
    Entry& node = profile.nodes[i];
    node.cost.per_run =
        sums_[i].milliseconds / static_cast<double>(was_cut ? tables_ - 1 : tables_) / 1e3;
  }
  if (table_is_open_) profile.notes.emplace_back(kEndsEarlyNote);
  if (tables_ > 1) {
    profile.notes.push_back(absl::StrCat("The times are the mean of ", tables_, " requests."));
  }
  if (is_profiling_info_)
    profile.notes.emplace_back("The file names no unit, so real_time is read as milliseconds.");
  AssignDevices(profile);
  return profile;
}

}  // namespace accelstat::profiles
