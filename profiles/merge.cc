#include "profiles/merge.h"

#include <algorithm>
#include <optional>
#include <set>
#include <span>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "profiles/node_table.h"
#include "util/text.h"

namespace accelstat::profiles {
namespace {

// The lower the rank, the more the profile says about its operators.
int RankOf(const Profile& profile) {
  constexpr Unit kBestFirst[] = {Unit::kSeconds, Unit::kNodes, Unit::kLayers, Unit::kEstimatedCost,
                                 Unit::kOperators};
  const auto rank = std::ranges::find(kBestFirst, profile.unit) - std::begin(kBestFirst);
  return static_cast<int>(profile.nodes.empty() ? rank + std::ssize(kBestFirst) : rank);
}

template <typename Item, typename KeyOf>
void AppendNew(std::vector<Item>& items, const std::vector<Item>& more, KeyOf key_of) {
  std::set<decltype(key_of(items[0]))> known;
  for (const Item& item : items) known.insert(key_of(item));
  for (const Item& item : more) {
    if (known.insert(key_of(item)).second) items.push_back(item);
  }
}

void AddFindings(const Profile& from, Profile& merged) {
  AppendNew(merged.reasons, from.reasons, [](const Reason& reason) { return reason; });
  AppendNew(merged.advice, from.advice, [](const Advice& advice) { return advice.text; });
  AppendNew(merged.notes, from.notes, [](const std::string& note) { return note; });
  AppendNew(merged.coverage, from.coverage,
            [](const Coverage& one) { return std::tuple(one.delegate, one.nodes, one.of_nodes); });
  merged.stages.insert(merged.stages.end(), from.stages.begin(), from.stages.end());
  merged.buffers.insert(merged.buffers.end(), from.buffers.begin(), from.buffers.end());
  merged.skipped += from.skipped;
}

void PoolSessions(std::span<ProfileFile> sessions, Profile& merged) {
  const bool is_timed = merged.unit == Unit::kSeconds;
  uint64_t runs = 0;
  for (const ProfileFile& file : sessions) runs += file.profile.runs.value_or(1);
  bool knows_runs = is_timed;
  std::optional<double> run_seconds = 0.0;
  NodeCount count{.all = 0};
  for (size_t i = 0; i < sessions.size(); ++i) {
    Profile& one = sessions[i].profile;
    const double weight =
        is_timed ? static_cast<double>(one.runs.value_or(1)) / static_cast<double>(runs) : 1;
    const NodeCount own = one.model_nodes.value_or(CountNodes(one.nodes));
    count.on_cpu += own.on_cpu;
    count.all = count.all && own.all ? std::optional(*count.all + *own.all) : std::nullopt;
    merged.device_time_missing |= one.device_time_missing;
    for (Entry& node : one.nodes) {
      absl::StrAppend(&node.name, kSessionMark, i + 1, ")");
      node.cost.per_run *= weight;
      node.cost.warm_up.reset();  // The sessions have no common first run.
      merged.nodes.push_back(std::move(node));
    }
    merged.sessions.push_back(
        {CleanText(sessions[i].name), one.runs, one.warm_up_seconds, one.run_seconds});
    knows_runs &= one.runs.has_value();
    if (!one.run_seconds) run_seconds.reset();
    if (run_seconds) *run_seconds += weight * one.run_seconds.value_or(0);
  }
  merged.model_nodes = count;
  if (knows_runs) {
    merged.runs = runs;
    merged.run_seconds = run_seconds;
  } else if (is_timed) {
    merged.notes.emplace_back("A session that does not say how often it ran counts as one run.");
  }
}

}  // namespace

Profile MergeProfiles(std::vector<ProfileFile> files) {
  if (files.size() == 1) return std::move(files[0].profile);
  const auto rank_of = [](const ProfileFile& file) { return RankOf(file.profile); };
  std::ranges::stable_sort(files, {}, rank_of);
  const auto sessions = static_cast<size_t>(std::ranges::count(files, rank_of(files[0]), rank_of));

  Profile& best = files[0].profile;
  Profile merged{.unit = best.unit};
  std::vector<std::string> formats;
  for (size_t i = 0; i < files.size(); ++i) {
    const Profile& one = files[i].profile;
    AddFindings(one, merged);
    // A runtime's log places the same nodes that its profile times.
    if (i >= sessions && !one.nodes.empty() && std::ranges::count(formats, one.format) == 0) {
      merged.notes.push_back(absl::StrCat("The operators in ", CleanText(files[i].name),
                                          " have no measured times, and are left out."));
    }
    if (std::ranges::count(formats, one.format) == 0) formats.push_back(one.format);
  }
  merged.format = absl::StrJoin(formats, "+");
  if (sessions > 1 && (!best.nodes.empty() || best.unit == Unit::kSeconds)) {
    PoolSessions(std::span(files).first(sessions), merged);
  } else {
    merged.runs = best.runs;
    merged.warm_up_seconds = best.warm_up_seconds;
    merged.run_seconds = best.run_seconds;
    merged.nodes = std::move(best.nodes);
    merged.device_time_missing = best.device_time_missing;
    merged.model_nodes = best.model_nodes;
    // Only the log may say how many nodes a partition holds.
    const Profile& log = files[1].profile;
    if (best.model_nodes && !best.model_nodes->all && log.model_nodes &&
        log.format == best.format) {
      merged.model_nodes = log.model_nodes;
    }
  }
  SumNodes(merged);
  return merged;
}

}  // namespace accelstat::profiles
