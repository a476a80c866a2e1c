#include "exporter/analysis/compare_operators.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "absl/algorithm/container.h"
#include "profiles/merge.h"

namespace accelstat {
namespace {

void AddTypes(const profiles::Profile& profile, bool timed,
              std::optional<OperatorUse> ComparedOperator::*side,
              std::map<std::string, ComparedOperator>& operators) {
  for (const profiles::Entry& entry : profile.types) {
    if (!IsOperator(entry.place) && entry.place != profiles::Place::kCopy) continue;
    std::optional<OperatorUse>& use = operators[entry.type].*side;
    if (!use) use = OperatorUse();
    use->nodes[entry.device.empty() ? std::string(Name(entry.place)) : entry.device] += entry.nodes;
    if (timed) use->seconds = use->seconds.value_or(0) + entry.cost.per_run;
  }
}

// Returns whether one device has lost nodes and another has gained some.
bool HasMoved(const OperatorUse& before, const OperatorUse& after) {
  const auto exceeds = [](const OperatorUse& one, const OperatorUse& other) {
    return absl::c_any_of(one.nodes, [&](const auto& nodes) {
      const auto found = other.nodes.find(nodes.first);
      return found == other.nodes.end() || found->second < nodes.second;
    });
  };
  return exceeds(before, after) && exceeds(after, before);
}

std::set<std::pair<std::string, std::string>> NodeKeys(const profiles::Profile& profile) {
  std::set<std::pair<std::string, std::string>> keys;
  for (const profiles::Entry& node : profile.nodes) {
    if (!IsOperator(node.place)) continue;
    keys.emplace(node.name.substr(0, node.name.rfind(profiles::kSessionMark)), node.type);
  }
  return keys;
}

}  // namespace

bool HasTimesPerRun(const profiles::Profile& profile) {
  return profile.unit == profiles::Unit::kSeconds &&
         (profile.runs || absl::c_none_of(profile.types, [](const profiles::Entry& entry) {
            return entry.cost.total.has_value();
          }));
}

std::vector<ComparedOperator> CompareOperators(const profiles::Profile& before,
                                               const profiles::Profile& after) {
  const bool timed = before.unit == profiles::Unit::kSeconds && before.unit == after.unit &&
                     HasTimesPerRun(before) == HasTimesPerRun(after);
  std::map<std::string, ComparedOperator> by_type;
  AddTypes(before, timed, &ComparedOperator::before, by_type);
  AddTypes(after, timed, &ComparedOperator::after, by_type);
  std::vector<ComparedOperator> operators;
  for (auto& [type, one] : by_type) {
    one.type = type;
    if (one.before && one.after) {
      one.status = HasMoved(*one.before, *one.after) ? "moved" : "kept";
    } else {
      one.status = one.before ? "removed" : "added";
    }
    operators.push_back(std::move(one));
  }
  const auto rank = [](const ComparedOperator& one) {
    const auto seconds = [](const auto& use) { return use ? use->seconds.value_or(0) : 0; };
    return std::tuple(one.status == "moved", one.status != "kept",
                      std::abs(seconds(one.after) - seconds(one.before)));
  };
  absl::c_stable_sort(operators, [&](const auto& a, const auto& b) { return rank(a) > rank(b); });
  return operators;
}

bool SeemDifferentModels(const profiles::Profile& before, const profiles::Profile& after) {
  const auto ours = NodeKeys(before);
  const auto theirs = NodeKeys(after);
  const auto common = absl::c_count_if(ours, [&](const auto& key) { return theirs.contains(key); });
  return 2 * static_cast<size_t>(common) < std::max(ours.size(), theirs.size());
}

}  // namespace accelstat
