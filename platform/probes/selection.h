// Selects probes from the registry and creates them.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "platform/probes/registry.h"

namespace accelstat {

// Joins one list from each spec, such as &ProbeSpec::families, in the order of the registry.
template <typename Item>
std::vector<Item> FromAllSpecs(std::vector<Item> ProbeSpec::*list) {
  std::vector<Item> items;
  for (const ProbeSpec& spec : ProbeSpecs()) {
    for (const Item& item : spec.*list) items.push_back(item);
  }
  return items;
}

// Parses --probes, such as `host,drm` or `-drm`. Returns the probes to leave out.
absl::StatusOr<std::set<std::string>> ParseProbeList(std::string_view list);

// Parses --intrusive, which names sources that cost power or need a write.
absl::StatusOr<std::set<std::string>> ParseIntrusiveList(std::string_view list);

// Creates the selected probes that apply to this operating system, in the order of the registry.
std::vector<NamedProbe> MakeProbes(const std::shared_ptr<Os>& os, const ProbeOptions& options);

}  // namespace accelstat
