#include "exporter/report/phrases.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace accelstat {

std::string JoinClauses(Strings clauses) {
  std::erase(clauses, "");
  return absl::StrJoin(clauses, "; ");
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
