// Collects what runtimes log about why they left work to the CPU. A log may hold such lines alone,
// or beside a profile of any format.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "profiles/profile.h"

namespace accelstat::profiles {

class ReasonLog {
 public:
  // `line` has no log prefix.
  void ReadLine(std::string_view line);

  // Returns the format of the runtime that logged a known line, or "" if none did.
  std::string_view format() const { return format_; }
  void AddTo(Profile& profile) const;

 private:
  void ReadOnnxRuntime(std::string_view line);
  void ReadTflite(std::string_view line);
  void ReadOthers(std::string_view line);
  void Add(std::string_view format, std::string_view type, std::string_view node,
           std::string_view text);

  std::string_view format_;
  std::set<Reason> reasons_;  // Runtimes repeat a reason in each pass over the graph.
  std::string note_;
  std::string refusing_delegate_;  // Set while TFLite lists the operators that this one refuses.
};

}  // namespace accelstat::profiles
