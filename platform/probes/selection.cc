#include "platform/probes/selection.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace accelstat {

absl::StatusOr<std::set<std::string>> ParseIntrusiveList(std::string_view list) {
  const std::vector<std::string> known = FromAllSpecs(&ProbeSpec::intrusive_sources);
  std::set<std::string> names;
  for (const std::string_view item : absl::StrSplit(list, ',', absl::SkipWhitespace())) {
    const std::string_view name = absl::StripAsciiWhitespace(item);
    if (std::count(known.begin(), known.end(), name) == 0) {
      return absl::InvalidArgumentError(absl::StrCat("there is no such source as '", name,
                                                     "', only ", absl::StrJoin(known, ", ")));
    }
    names.emplace(name);
  }
  return names;
}

absl::StatusOr<std::set<std::string>> ParseProbeList(std::string_view list) {
  std::set<std::string> all;
  for (const ProbeSpec& spec : ProbeSpecs()) {
    if (spec.selectable) all.insert(spec.name);
  }
  std::set<std::string> wanted;
  std::set<std::string> left_out;
  for (const std::string_view item : absl::StrSplit(list, ',', absl::SkipWhitespace())) {
    std::string_view name = absl::StripAsciiWhitespace(item);
    const bool minus = absl::ConsumePrefix(&name, "-");
    if (name == "all" && !minus) {
      wanted = all;
    } else if (all.contains(std::string(name))) {
      (minus ? left_out : wanted).emplace(name);
    } else {
      return absl::InvalidArgumentError(
          absl::StrCat("there is no probe '", name, "', only ", absl::StrJoin(all, ", ")));
    }
  }
  for (const std::string& name : all) {
    if (!wanted.empty() && !wanted.contains(name)) left_out.insert(name);
  }
  if (left_out == all) return absl::InvalidArgumentError("no probe is left");
  return left_out;
}

std::vector<NamedProbe> MakeProbes(const std::shared_ptr<Os>& os, const ProbeOptions& options) {
  const ProbeContext context{
      os,
      options,
      std::make_shared<ProcessScanner>(os, FromAllSpecs(&ProbeSpec::device_nodes), options.watch,
                                       options.interval),
      std::make_shared<SleepGuard>(os, options.interval),
      std::make_shared<SharedDrmDevices>(os, FindDrmDevices),
      std::make_shared<SharedPciDevices>(os, ListPciDevices)};
  std::vector<NamedProbe> probes;
  for (const ProbeSpec& spec : ProbeSpecs()) {
    if (options.left_out.contains(spec.name)) continue;
    if (std::unique_ptr<Probe> probe = spec.make(context))
      probes.push_back({spec.name, std::move(probe)});
  }
  return probes;
}

}  // namespace accelstat
