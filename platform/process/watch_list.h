// The processes to report even if they never hold an accelerator.
#pragma once

#include <optional>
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

  // These two include all descendants, and make the scanner examine each of them in every sample.
  // FamilyOf() takes a pid, or the same text as Parse().
  static absl::StatusOr<WatchList> FamilyOf(std::string_view text);
  static WatchList DescendantsOf(int pid);

  bool empty() const { return patterns_.empty() && !is_family_; }
  bool is_family() const { return is_family_; }
  bool HasPatterns() const { return !patterns_.empty(); }
  bool HasByPid(int pid, int parent) const { return pid == pid_ || parent == parent_; }
  bool NeedsContainers() const;
  bool Matches(const ProcessLabels& labels, const Command& command) const;

 private:
  struct Pattern {
    std::string ProcessLabels::*label = &ProcessLabels::process;
    std::string glob;
  };
  std::vector<Pattern> patterns_;
  bool is_family_ = false;
  std::optional<int> pid_;
  std::optional<int> parent_;
};

}  // namespace accelstat
