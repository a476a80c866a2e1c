#include "exporter/report/phrases.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace accelstat {

// Long lists are cut short so that a machine with sixteen devices still fits on a line.
std::string JoinNames(Strings names) {
  constexpr size_t kMaxNames = 4;
  if (names.size() > kMaxNames) {
    const size_t more = names.size() - kMaxNames + 1;
    names.resize(kMaxNames - 1);
    names.push_back(absl::StrCat(more, " more"));
  }
  if (names.size() < 2) return absl::StrJoin(names, "");
  return absl::StrCat(absl::StrJoin(names.begin(), names.end() - 1, ", "), " and ", names.back());
}

std::string JoinClauses(Strings clauses) {
  std::erase(clauses, "");
  return absl::StrJoin(clauses, "; ");
}

std::string Counted(uint64_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string MoreRows(size_t count) {
  return absl::StrCat(Counted(count, "more row"), count == 1 ? " is" : " are",
                      " in the CSV and JSON.");
}

std::string NameOf(const Neighbour& neighbour) {
  if (!neighbour.pid) return neighbour.process;
  return absl::StrCat(neighbour.process, " (pid ", *neighbour.pid, ")");
}

double CostPerRun(const profiles::Profile& profile, std::optional<profiles::Place> place) {
  double sum = 0;
  for (const profiles::Entry& entry : profile.devices) {
    if (place ? entry.place == place : !OverlapsDevice(entry.place)) sum += entry.cost.per_run;
  }
  return sum;
}

}  // namespace accelstat
