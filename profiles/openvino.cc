#include "profiles/openvino.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "profiles/fields.h"

namespace accelstat::profiles {
namespace {

// Returns the value of a string member, or "" if it is missing or not a string.
std::string_view StringMember(simdjson::dom::object object, std::string_view key) {
  std::string_view text;
  return object[key].get(text) ? std::string_view() : text;
}

// The Python benchmark_app prefixes the enum's name.
std::string_view LayerStatus(std::string_view text) { return absl::StripPrefix(text, "Status."); }

bool IsLayerStatus(std::string_view text) {
  text = LayerStatus(text);
  return text == "EXECUTED" || text == "NOT_RUN" || text == "OPTIMIZED_OUT";
}

// These are the only kernel types that the NPU plugin reports (convertLayersToIeProfilingInfo).
bool IsNpuKernel(std::string_view kernel) {
  return kernel == "DPU" || kernel == "Shave" || kernel == "DMA";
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
         absl::StrContains(line, "\"execution_results\"") ||
         absl::StrContains(line, " layerType: ");
}

}  // namespace

void OpenVinoReport::ReadLine(std::string_view line, bool /*unfinished*/) {
  if (line.starts_with("layerName") && absl::StrContains(line, "realTime (ms)")) {
    separator_ = line[std::string_view("layerName").size()];
    StartTable();
  } else if (separator_ == 0) {
    is_benchmark_ = is_benchmark_ || IsFromBenchmarkApp(line);
  } else if (ReadRow(line)) {
    table_is_open_ = true;
  } else if (line.starts_with("Total" + std::string(2, separator_)) ||
             line.starts_with("Total time: ")) {
    table_is_open_ = false;
  } else if (table_is_open_ && line != "\"") {  // Python's sorted report splits its header.
    ++skipped_;
  }
}

// Names are not quoted and may hold the separator, so the fields are found from the right.
bool OpenVinoReport::ReadRow(std::string_view line) {
  const std::vector<std::string_view> fields = absl::StrSplit(line, separator_);
  for (size_t end = fields.size(); end > 5; --end) {
    const std::string_view* from_status = &fields[end - 5];
    if (!IsLayerStatus(from_status[0])) continue;
    std::string name(line.data(), from_status[0].data() - 1);
    if (separator_ != ';' && name.size() > 1 && name.front() == '"' && name.back() == '"') {
      name = absl::StrReplaceAll(name.substr(1, name.size() - 2), {{"\"\"", "\""}});
    }
    Add({name, from_status[0], from_status[1], from_status[2], ParseAmount(from_status[3])});
    return true;
  }
  return false;
}

void OpenVinoReport::StartTable() {
  table_is_open_ = true;
  table_is_counted_ = false;
}

bool OpenVinoReport::Read(simdjson::dom::object layer) {
  simdjson::dom::element time;
  if (layer["real_time"].get(time) || StringMember(layer, "status").empty()) return false;
  is_json_ = true;
  double number = 0;
  Add({StringMember(layer, "name"), StringMember(layer, "status"), StringMember(layer, "node_type"),
       StringMember(layer, "exec_type"),
       time.get(number) ? ParseAmount(StringMember(layer, "real_time")) : ValidAmount(number)});
  return true;
}

void OpenVinoReport::SetDamage(const JsonRecords::Damage& damage) {
  if (!is_json_) return;
  skipped_ += damage.skipped;
  table_is_open_ = damage.cut_off;
}

void OpenVinoReport::Add(const Layer& layer) {
  if (LayerStatus(layer.status) != "EXECUTED") return;
  if (!layer.milliseconds) {
    ++skipped_;
    return;
  }
  const std::optional<size_t> node =
      nodes_.FindOrAdd(layer.name, layer.type.empty() ? "unknown" : layer.type,
                       IsNpuKernel(layer.kernel) ? std::string_view("NPU") : device_, "");
  if (!node) return;
  if (*node == sums_.size()) sums_.emplace_back();
  // Python's JSON may list all requests as one table.
  const bool starts_again = is_json_ && *node == 0 && sums_[0].last_table == tables_;
  if (!std::exchange(table_is_counted_, true) || starts_again) ++tables_;
  sums_[*node].milliseconds += *layer.milliseconds;
  sums_[*node].last_table = tables_;
}

absl::StatusOr<Profile> OpenVinoReport::Finish() {
  if (!nodes_.status().ok()) return nodes_.status();
  if (sums_.empty()) {
    if (separator_ != 0 || is_json_) {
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
  bool device_is_missing = false;
  for (size_t i = 0; i < sums_.size(); ++i) {
    const bool was_cut = last_table_is_cut && sums_[i].last_table < tables_;
    Entry& node = profile.nodes[i];
    node.place = PlaceOfOpenVinoDevice(node.device);
    node.cost.per_run =
        sums_[i].milliseconds / static_cast<double>(was_cut ? tables_ - 1 : tables_) / 1e3;
    device_is_missing |= node.device.empty();
  }
  if (table_is_open_) profile.notes.emplace_back(kEndsEarlyNote);
  if (tables_ > 1) {
    profile.notes.push_back(absl::StrCat("The times are the mean of ", tables_, " requests."));
  }
  if (device_is_missing) {
    profile.notes.emplace_back("OpenVINO's report does not say which device ran a layer.");
  }
  return profile;
}

}  // namespace accelstat::profiles
