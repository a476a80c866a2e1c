// Names pods and containers from files that the kubelet and Docker leave, without any API.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "metrics/snapshot.h"
#include "platform/os/os.h"
#include "platform/process/cgroup.h"
#include "util/rate_limiter.h"

namespace accelstat {

class ContainerNames {
 public:
  // Sets the namespace, the pod and the container. A container is called by its short id until its
  // name is found. Cheap enough for every sample, as missing names are looked up only periodically.
  void Label(Os& os, const ContainerId& container, ProcessLabels& labels);

  // Returns nothing until a container has been seen.
  std::optional<Source> Diagnosis() const;

 private:
  struct Entry {
    ProcessLabels names;
    bool complete = false;
    absl::Status failure;  // Why the names are not complete.
    RateLimiter retry{absl::Seconds(2)};
    Instant used;
  };

  void LookUp(Os& os, const ContainerId& container, Entry& entry);

  RateLimiter expiry_{absl::Minutes(1)};
  std::map<std::string, Entry> entries_;
};

}  // namespace accelstat
