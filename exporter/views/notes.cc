#include "exporter/views/notes.h"

#include <algorithm>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "exporter/views/layout.h"

namespace accelstat {
namespace {

// Each name once. The host's come last, as they matter least.
std::vector<std::string> SourcesIn(SourceState state, const Snapshot& snapshot) {
  std::vector<std::string> names;
  for (const bool host : {false, true}) {
    for (const ProbeState& probe : snapshot.probes) {
      if (!probe.present || (probe.name == "host") != host) continue;
      if (!probe.up && state == SourceState::kFailing) {
        names.push_back(probe.name + " probe");
        continue;
      }
      for (const Source& source : probe.sources) {
        if (source.state == state && std::count(names.begin(), names.end(), source.name) == 0) {
          names.push_back(source.name);
        }
      }
    }
  }
  return names;
}

// One line, with a count for the names that do not fit.
std::string Note(std::string_view lead, std::span<const std::string> names) {
  for (size_t shown = names.size(); shown > 0; --shown) {
    std::string line = absl::StrCat(lead, absl::StrJoin(names.first(shown), ", "));
    if (shown < names.size()) absl::StrAppend(&line, ", ", names.size() - shown, " more");
    line += " (see doctor)";
    if (Columns(line) <= kScreenColumns || shown == 1) return Shorten(line, kScreenColumns);
  }
  return "";
}

}  // namespace

std::vector<std::string> ProbeNotes(const Snapshot& snapshot) {
  std::vector<std::string> notes = {
      Note("More privilege would add: ", SourcesIn(SourceState::kDenied, snapshot)),
      Note("Failing: ", SourcesIn(SourceState::kFailing, snapshot))};
  std::erase(notes, "");
  for (const ProbeState& probe : snapshot.probes) {
    if (probe.lost_events > 0U) {
      notes.push_back(absl::StrCat("Lost events: at least ", *probe.lost_events, " in the ",
                                   probe.name, " probe, so its counts are too low"));
    }
  }
  return notes;
}

}  // namespace accelstat
