// Reads all probes at once and assembles a snapshot.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "absl/time/time.h"
#include "metrics/assembler.h"
#include "metrics/snapshot.h"
#include "platform/os/os.h"
#include "platform/probe.h"
#include "platform/sampler/probe_runner.h"

namespace accelstat {

struct SamplerOptions {
  AssemblerOptions assembler;
  // A probe whose read takes this long is marked down, and its values are withdrawn.
  absl::Duration stuck_after = absl::Seconds(2);
  // A sample reuses a read this recent. Another read would give means over almost no time.
  absl::Duration reuse_read_within = absl::Milliseconds(100);
};

// Returns true if a probe is still waiting for its first data.
bool IsStarting(const Snapshot& snapshot);

// Not thread-safe.
class Sampler {
 public:
  // Where two probes give the same value, the one that comes first is used.
  Sampler(std::shared_ptr<Os> os, std::vector<NamedProbe> probes, SamplerOptions options);

  // Waits at most `timeout`. For a probe that takes longer, its previous readings are used.
  std::shared_ptr<const Snapshot> Sample(absl::Duration timeout);

  // Waits for every probe that is neither stuck nor still late for an earlier sample.
  std::shared_ptr<const Snapshot> Sample() { return Sample(options_.stuck_after); }

  // Waits for the probes that were late for the last sample, unless they are stuck. Returns whether
  // any has answered, so that another sample would have newer readings.
  bool WaitForLateProbes();

  // Takes samples until no probe is starting, which takes a few seconds at most.
  std::shared_ptr<const Snapshot> SampleOnceStarted();

  // Lets samples be several intervals apart, and returns the longest gap allowed. Whatever would be
  // lost in a gap is still read each interval, and counted in the next sample.
  absl::Duration AllowGaps();

  // Set only for a replay.
  std::optional<size_t> samples_left() const { return os_->SamplesLeft(); }

  absl::Duration interval() const { return options_.assembler.interval; }

 private:
  std::shared_ptr<Os> os_;
  SamplerOptions options_;
  Assembler assembler_;
  std::optional<absl::Duration> between_samples_;
  std::vector<std::unique_ptr<ProbeRunner>> runners_;
};

}  // namespace accelstat
