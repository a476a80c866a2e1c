#include "profiles/tflite_delegates.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "profiles/fields.h"
#include "profiles/node_table.h"
#include "util/parse.h"

namespace accelstat::profiles {
namespace {

// Uses the first keyword found in `name`. Other delegates, such as NNAPI's, Core ML's and
// MediaTek's, may pick the chip themselves.
Place PlaceOfDelegate(std::string_view name) {
  constexpr std::pair<std::string_view, Place> kDelegates[] = {
      {"xnnpack", Place::kCpu},           {"flex", Place::kCpu},
      {"gpu", Place::kAccelerator},       {"metal", Place::kAccelerator},
      {"litert_cl", Place::kAccelerator}, {"ml_drift", Place::kAccelerator},
      {"hexagon", Place::kAccelerator},   {"edgetpu", Place::kAccelerator},
      {"ethos-u", Place::kAccelerator},   {"dispatch_op", Place::kAccelerator}};
  for (const auto& [word, place] : kDelegates) {
    if (absl::StrContainsIgnoreCase(name, word)) return place;
  }
  return Place::kDelegate;
}

bool IsDelegateName(std::string_view type) {
  return absl::StrContainsIgnoreCase(type, "delegate") || type.starts_with("LITERT_");
}

// Such an operator stands for a part of the graph that was compiled ahead of time.
bool IsPrecompiled(std::string_view type) {
  return type == "DISPATCH_OP" || type == "edgetpu-custom-op" || type == "ethos-u";
}

// Most XNNPACK operator types look like "Add (ND, QS8)".
bool IsXnnpackRow(const Entry& row) {
  return IsTimedByDelegate(row) && absl::ascii_isupper(row.type[0]) &&
         absl::StrContains(row.type, " (");
}

// An event that is no operator, such as AllocateTensors, is named TYPE/SUBGRAPH.
bool IsRuntimeEvent(const Entry& row) {
  std::string_view name = row.name;
  return absl::ConsumePrefix(&name, row.type) && absl::ConsumePrefix(&name, "/") &&
         ParseCount(name.substr(0, name.find(' ')));
}

bool IsPlainOperator(const Entry& row) { return row.device == "CPU"; }

// The runtime appends a node for each partition to the model's nodes, and a row's name ends in its
// node's index. So the lowest index of a partition is the number of the model's nodes.
std::optional<uint64_t> NodesBeforePartitions(const std::vector<Entry>& rows) {
  std::optional<uint64_t> first;
  uint64_t at_least = 0;
  for (const Entry& row : rows) {
    if (!IsOperator(row.place)) continue;
    const std::optional<uint64_t> index = ParseCount(row.name.substr(row.name.rfind(':') + 1));
    if (!index || IsTimedByDelegate(row) || IsPrecompiled(row.device)) return std::nullopt;
    if (IsPlainOperator(row)) {
      at_least = std::max(at_least, *index + 1);
    } else if (row.place == Place::kCpu) {
      return std::nullopt;  // How many nodes this partition holds is not known.
    } else {
      first = std::min(first.value_or(*index), *index);
    }
  }
  return first >= std::max<uint64_t>(at_least, CountNodes(rows).on_cpu + 1) ? first : std::nullopt;
}

}  // namespace

bool IsTimedByDelegate(const Entry& row) {
  return row.name.starts_with("Delegate/") || row.name.starts_with("[Delegate]:");
}

bool TfliteDelegates::ReadLine(std::string_view line) {
  constexpr size_t kMaxLines = 10'000;
  constexpr size_t kMaxLength = 1'000;
  if (line.size() > kMaxLength || coverage_.size() + notes_.size() > kMaxLines) return false;

  if (const auto nodes = ParseCount(Between(line, "Replacing ", " "))) {
    const std::string delegate(Between(line, " node(s) with delegate (", ") node"));
    if (delegate.empty()) return false;
    const std::string_view rest = After(line, " for subgraph ").value_or("");
    const uint64_t graph = ParseCount(rest.substr(0, rest.find_first_of(" ."))).value_or(0);
    coverage_[{graph, delegate}] = {
        .delegate = graph == 0 ? delegate : absl::StrCat(delegate, " (subgraph ", graph, ")"),
        .nodes = *nodes,
        .of_nodes = ParseCount(Between(line, " out of ", " ")),
        .partitions = ParseCount(Between(line, " yielding ", " "))};
    names_.insert(delegate);
  } else if (const std::string_view applied = Between(line, "Explicitly applied ", " delegate");
             !applied.empty()) {
    if (absl::StrContains(line, "completely executed")) {
      notes_.insert(absl::StrCat("The ", applied, " delegate took the whole graph."));
    } else if (absl::StrContains(line, "partially executed")) {
      notes_.insert(absl::StrCat("The ", applied, " delegate took a part of the graph."));
    } else {
      return false;
    }
    names_.emplace(applied);
  } else if (const std::string_view idle = Between(line, "Though ", " delegate is explicitly");
             !idle.empty()) {
    notes_.insert(absl::StrCat("The ", idle, " delegate took none of the graph."));
  } else if (absl::StrContains(line,
                               "Restored original execution plan after delegate application")) {
    // The runtime logs a delegate's nodes before the delegate accepts them, and now undoes them
    // all.
    *this = {};
    notes_.emplace("A delegate failed, so the runtime went on without it.");
  } else {
    return false;
  }
  return true;
}

void TfliteDelegates::AddTo(Profile& profile, const std::vector<uint64_t>& graphs) const {
  AssignDevices(profile.nodes);
  for (const auto& [key, coverage] : coverage_) profile.coverage.push_back(coverage);
  profile.notes.insert(profile.notes.end(), notes_.begin(), notes_.end());
  const bool rows_are_nodes = std::ranges::all_of(profile.nodes, [](const Entry& row) {
    return !IsOperator(row.place) || IsPlainOperator(row);
  });
  if (rows_are_nodes) return;
  const uint64_t cpu_rows = CountNodes(profile.nodes).on_cpu;
  profile.model_nodes = CountFromLog(graphs);
  // The nodes that a delegate left may have been dropped, as those that convert weights are.
  if (profile.model_nodes && cpu_rows == 0) profile.model_nodes->on_cpu = 0;
  if (!profile.model_nodes || (cpu_rows > 0 && profile.model_nodes->on_cpu == 0)) {
    profile.model_nodes = {cpu_rows, NodesBeforePartitions(profile.nodes)};
  }
}

std::optional<Profile> TfliteDelegates::Placement() const {
  Profile profile{
      .format = "tflite", .unit = Unit::kNodes, .notes = {notes_.begin(), notes_.end()}};
  const auto add = [&](const std::string& name, const std::string& device, Place place,
                       uint64_t nodes) {
    if (nodes == 0) return;
    profile.nodes.push_back({.name = name,
                             .type = std::string(kNotListed),
                             .device = device,
                             .place = place,
                             .nodes = nodes,
                             .cost = {.per_run = static_cast<double>(nodes)}});
  };
  const std::optional<NodeCount> count = CountFromLog({});
  if (coverage_.empty() || !count) return std::nullopt;
  for (const auto& [key, coverage] : coverage_) {
    profile.coverage.push_back(coverage);
    const Place place = PlaceOfDelegate(key.second);
    if (place != Place::kCpu) add(coverage.delegate, key.second, place, coverage.nodes);
  }
  add("other nodes", "CPU", Place::kCpu, count->on_cpu);
  profile.model_nodes = count;
  return profile;
}

void TfliteDelegates::AssignDevices(std::vector<Entry>& rows) const {
  std::map<Place, std::string> others;
  for (const std::string& name : names_) others[PlaceOfDelegate(name)] = name;
  const bool has_xnnpack = others.erase(Place::kCpu) > 0 || std::ranges::any_of(rows, IsXnnpackRow);
  for (Entry& row : rows) {
    const std::string type = row.type.substr(0, row.type.find('/'));
    const auto place = [&](std::string_view device, Place where) {
      row.device = device;
      row.place = where;
    };
    if (IsRuntimeEvent(row)) {
      place("host", Place::kOverhead);
      row.nodes = 0;
    } else if (IsTimedByDelegate(row)) {
      // XNNPACK and the GPU delegate list their own operators without naming the delegate. GPU
      // operators are in lower case, like "convolution_2d 0 -> relu 1".
      const bool capital = absl::ascii_isupper(row.type[0]);
      const bool is_named = others.size() == 1;
      if (type.starts_with("UploadOrBind") || type.starts_with("DownloadGpuMemory")) {
        place(is_named ? others.begin()->second : "delegate", Place::kCopy);
      } else if (IsXnnpackRow(row) || (capital && has_xnnpack && others.empty())) {
        place("XNNPACK", Place::kCpu);
      } else if (!capital && is_named) {
        place(others.begin()->second, others.begin()->first);
      } else {
        place("delegate", Place::kDelegate);
      }
    } else if (IsDelegateName(type) || IsPrecompiled(type) || names_.contains(type)) {
      place(type, PlaceOfDelegate(type));
    } else {
      place("CPU", Place::kCpu);
    }
  }
}

// Each delegate counts the nodes that the earlier ones left, so the first has the model's number.
std::optional<NodeCount> TfliteDelegates::CountFromLog(const std::vector<uint64_t>& graphs) const {
  std::map<uint64_t, uint64_t> sizes;
  uint64_t off_cpu = 0;
  for (const auto& [key, coverage] : coverage_) {
    if (!coverage.of_nodes) return std::nullopt;
    sizes[key.first] = std::max(sizes[key.first], *coverage.of_nodes);
    if (PlaceOfDelegate(key.second) != Place::kCpu) off_cpu += coverage.nodes;
  }
  uint64_t all = 0;
  for (const auto& [graph, size] : sizes) all += size;
  const auto is_logged = [&](uint64_t graph) { return sizes.contains(graph); };
  if (off_cpu > all || !std::ranges::all_of(graphs, is_logged)) return std::nullopt;
  return NodeCount{all - off_cpu, all};
}

}  // namespace accelstat::profiles
