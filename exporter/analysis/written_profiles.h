// Finds the profiles and logs that a command writes, for `run --profile`.
#pragma once

#include <map>
#include <string>

#include "absl/status/status.h"
#include "exporter/report/report.h"
#include "profiles/reader.h"

namespace accelstat {

class WrittenProfiles {
 public:
  // Notes the matching files that exist before the command starts. `pattern` is a path, a glob, or
  // a path prefix (ONNX Runtime appends a timestamp to the file name). `output` is never read.
  WrittenProfiles(std::string pattern, std::string output);

  // Adds every matching profile that is new or has changed. Fails if there is none, or if one is
  // damaged, and then still adds the others.
  absl::Status AddTo(Report& report, const profiles::ReadOptions& options) const;

 private:
  std::string pattern_;
  std::string output_;
  // By path, the inode, size and modification time. Comparing these needs no clock, so it also
  // works for a file server whose clock is wrong.
  std::map<std::string, std::string> versions_before_;
};

}  // namespace accelstat
