#include "profiles/node_table.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "absl/strings/str_cat.h"

namespace accelstat::profiles {
namespace {

template <typename Number>
void AddIfKnown(std::optional<Number>& sum, const std::optional<Number>& part) {
  if (part) sum = sum.value_or(0) + *part;
}

std::vector<Entry> SumsOf(const std::vector<Entry>& nodes, bool by_type) {
  std::map<std::tuple<std::string_view, std::string_view, Place>, size_t> numbers;
  std::vector<Entry> sums;
  for (const Entry& node : nodes) {
    const std::string_view type = by_type ? node.type : std::string_view();
    const auto [found, added] = numbers.try_emplace({type, node.device, node.place}, sums.size());
    if (added) {
      sums.push_back(
          {.type = std::string(type), .device = node.device, .place = node.place, .nodes = 0});
    }
    Entry& sum = sums[found->second];
    sum.nodes += node.nodes;
    sum.cost.per_run += node.cost.per_run;
    AddIfKnown(sum.cost.warm_up, node.cost.warm_up);
    AddIfKnown(sum.cost.total, node.cost.total);
    AddIfKnown(sum.cost.calls, node.cost.calls);
  }
  return sums;
}

}  // namespace

bool SizeLimit::TryAdd(size_t bytes) {
  ++rows_;
  bytes_ += bytes;
  return !exceeded();
}

absl::Status SizeLimit::status() const {
  if (!exceeded()) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      rows_ > kMaxNodes
          ? absl::StrCat("the limit of ", kMaxNodes, " nodes is exceeded")
          : absl::StrCat("the node names exceed the limit of ", kMaxNameBytes >> 20, " MiB"));
}

std::optional<size_t> NodeTable::FindOrAdd(std::string_view name, std::string_view type,
                                           std::string_view device, std::string_view index) {
  key_.clear();
  for (const std::string_view part : {name, type, device, index}) key_.append(part).push_back('\0');
  if (const auto found = numbers_.find(key_); found != numbers_.end()) return found->second;
  if (!limit_.TryAdd(key_.size())) return std::nullopt;
  numbers_.emplace(key_, entries_.size());
  // An empty name would mark the entry as a sum.
  entries_.push_back({.name = name.empty() ? absl::StrCat(type, "_", index) : std::string(name),
                      .type = std::string(type),
                      .device = std::string(device)});
  return entries_.size() - 1;
}

NodeCount CountNodes(const std::vector<Entry>& entries) {
  uint64_t on_cpu = 0;
  uint64_t all = 0;
  for (const Entry& entry : entries) {
    if (IsOperator(entry.place)) all += entry.nodes;
    if (entry.place == Place::kCpu) on_cpu += entry.nodes;
  }
  return {on_cpu, all};
}

void AddRestOfRun(Profile& profile) {
  double rest = profile.run_seconds.value_or(0);
  for (const Entry& node : profile.nodes)
    rest -= OverlapsDevice(node.place) ? 0 : node.cost.per_run;
  if (rest <= 0) return;
  profile.nodes.push_back({.name = "(rest of the run)",
                           .type = "(rest of the run)",
                           .device = "host",
                           .place = Place::kOverhead,
                           .nodes = 0,
                           .cost = {.per_run = rest}});
}

void SumNodes(Profile& profile) {
  profile.devices = SumsOf(profile.nodes, /*by_type=*/false);
  profile.types = SumsOf(profile.nodes, /*by_type=*/true);
  for (std::vector<Entry>* entries : {&profile.devices, &profile.types, &profile.nodes}) {
    std::sort(entries->begin(), entries->end(), [](const Entry& a, const Entry& b) {
      return std::tie(b.cost.per_run, a.name, a.type, a.device, a.place) <
             std::tie(a.cost.per_run, b.name, b.type, b.device, b.place);
    });
  }
}

}  // namespace accelstat::profiles
