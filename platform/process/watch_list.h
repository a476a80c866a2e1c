// The processes to report even if they never hold an accelerator.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "metrics/snapshot.h"
#include "platform/process/command_line.h"

namespace accelstat {

class WatchList {
 public:
  // `text` lists shell patterns with commas between them. A plain one is compared with the name of
  // the process, its program and its script. One that starts with `container:`, `namespace:` or
  // `pod:` is compared with that label.
  static absl::StatusOr<WatchList> Parse(std::string_view text);

  bool empty() const { return patterns_.empty(); }
  bool NeedsContainers() const;
  bool Matches(const Who& who, const Command& command) const;

 private:
  struct Pattern {
    std::string Who::*label = &Who::process;
    std::string glob;
  };
  std::vector<Pattern> patterns_;
};

}  // namespace accelstat
