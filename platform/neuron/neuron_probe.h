// AWS Inferentia and Trainium, from neuron-monitor and from the driver's sysfs.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "platform/os/os.h"
#include "platform/probe.h"
#include "platform/process/process_walk.h"

namespace accelstat {

struct NeuronOptions {
  // The program to start even where no hardware is found, or `-` for its output on standard input.
  std::string monitor;
  std::vector<std::string> daemons;  // The addresses of Runtime 1.x.
  bool script_metrics = false;       // Also give the metrics of AWS's Prometheus script,
  bool script_applications = true;   // with those of single applications.
};

std::unique_ptr<Probe> MakeNeuronProbe(std::shared_ptr<Os> os, std::shared_ptr<ProcessWalk> walk,
                                       NeuronOptions options, absl::Duration interval);

}  // namespace accelstat
