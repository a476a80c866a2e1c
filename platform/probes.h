// The list of probes.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "platform/neuron/neuron_probe.h"
#include "platform/os/os.h"
#include "platform/probe.h"
#include "platform/process/watch_list.h"

namespace accelstat {

struct ProbeOptions {
  std::set<std::string> left_out;
  std::set<std::string> intrusive;
  absl::Duration interval = absl::Seconds(1);
  WatchList watch;
  NeuronOptions neuron;
  std::string powermetrics;
};

// The probes that a list such as `host,drm` or `-drm` leaves out. An empty one leaves out none.
absl::StatusOr<std::set<std::string>> ParseProbeList(std::string_view list);

// The sources that a list names among those that cost power or need a write.
absl::StatusOr<std::set<std::string>> ParseIntrusiveList(std::string_view list);

// Those that can run on this OS, best source first.
std::vector<NamedProbe> MakeProbes(const std::shared_ptr<Os>& os, const ProbeOptions& options);

}  // namespace accelstat
