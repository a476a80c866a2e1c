// Decides where the rows of a TFLite profile ran, from their names and from what the runtime logged
// while it applied delegates.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "profiles/profile.h"

namespace accelstat::profiles {

class TfliteDelegates {
 public:
  // Returns true if the line is about a delegate.
  bool ReadLine(std::string_view line);

  // Places the profile's nodes, which are the rows of `graphs`, counts the model's own nodes, and
  // adds what the log says.
  void AddTo(Profile& profile, const std::vector<uint64_t>& graphs) const;

  // Returns where the nodes went, for a log without a table, or nullopt if the log does not say.
  std::optional<Profile> Placement() const;

 private:
  void AssignDevices(std::vector<Entry>& rows) const;
  std::optional<NodeCount> CountFromLog(const std::vector<uint64_t>& graphs) const;

  std::map<std::pair<uint64_t, std::string>, Coverage> coverage_;  // By subgraph and delegate.
  std::set<std::string> notes_;
  std::set<std::string> names_;
};

// Returns true for an operator that a delegate timed itself, in place of the partition's row.
bool IsTimedByDelegate(const Entry& row);

}  // namespace accelstat::profiles
