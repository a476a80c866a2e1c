// Names pods and containers from files that the kubelet and Docker leave, without any API.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "metrics/snapshot.h"
#include "platform/os/os.h"
#include "platform/process/cgroup.h"
#include "util/rate_limiter.h"

namespace accelstat {

class ContainerNames {
 public:
  // Sets the namespace, the pod and the container. Until its name is found, a container is called
  // by its short id. Cheap enough for every sample: what is missing is looked for now and then.
  void Label(Os& os, const ContainerId& container, ProcessLabels& labels);

  // Nothing while no container is known.
  std::optional<Source> Diagnosis() const;

 private:
  struct Entry {
    ProcessLabels names;
    bool complete = false;
    absl::Status failure;  // Why it is not complete.
    RateLimiter looking{absl::Seconds(2)};
    Instant used;
  };

  void Look(Os& os, const ContainerId& container, Entry& entry);

  RateLimiter forgetting_{absl::Minutes(1)};
  std::map<std::string, Entry> entries_;
};

}  // namespace accelstat
