// Lays out what a runtime logged about why it left operators to the CPU.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>

#include "exporter/report/sections.h"
#include "profiles/profile.h"

namespace accelstat {

class OperatorReasons {
 public:
  explicit OperatorReasons(const profiles::Profile& profile);

  // Puts each reason beside its operator, which is the first cell of a row. A reason that would not
  // fit on a terminal's line is left for Rest().
  void AddColumn(Section& table);

  // Returns the reasons that no table shows, as sentences.
  Section Rest(size_t max_rows) const;

 private:
  // By operator type, or by the name of a node whose type is unknown. The model's own are under "".
  std::map<std::string, std::set<std::string>> reasons_;
  std::set<std::string> deferred_;  // A table points to these, so Rest() never leaves them out.
};

}  // namespace accelstat
