// Does what the sampler and its threads do, on the caller's thread and when told.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "metrics/assembler.h"
#include "platform/probes/selection.h"
#include "platform/sampler/backlog.h"
#include "platform/sampler/probe_runner.h"

namespace accelstat {

class SteppedSampler {
 public:
  SteppedSampler(std::shared_ptr<Os> os, const ProbeOptions& options, GroupingOptions grouping = {})
      : os_(std::move(os)),
        probes_(MakeProbes(os_, options)),
        backlogs_(probes_.size()),
        assembler_({"test", options.interval, grouping}, os_->Now()) {}

  Snapshot Sample() {
    results_.clear();
    for (size_t i = 0; i < probes_.size(); ++i) {
      Take(i, /*may_poll=*/false);
      results_.push_back({probes_[i].name, backlogs_[i].latest(), {}, backlogs_[i].TakeEarlier()});
    }
    return assembler_.Assemble(results_, os_->Now(), os_->WallTime());
  }

  // An interval in which nobody asks for a sample.
  void Skip() {
    for (size_t i = 0; i < probes_.size(); ++i) {
      if (!backlogs_[i].CanWait()) Take(i, /*may_poll=*/true);
    }
  }

  // Of the last sample.
  const std::vector<ProbeResult>& results() const { return results_; }

 private:
  void Take(size_t i, bool may_poll) {
    for (auto& readings : TakeReadings(*probes_[i].probe, may_poll)) {
      backlogs_[i].Add(std::move(readings));
    }
  }

  std::shared_ptr<Os> os_;
  std::vector<NamedProbe> probes_;
  std::vector<Backlog> backlogs_;
  Assembler assembler_;
  std::vector<ProbeResult> results_;
};

}  // namespace accelstat
