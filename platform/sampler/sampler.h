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

// Some probe will soon know more.
bool IsStarting(const Snapshot& snapshot);

// Not thread-safe.
class Sampler {
 public:
  // `probes` are ordered best source first.
  Sampler(std::shared_ptr<Os> os, std::vector<NamedProbe> probes, SamplerOptions options);

  // Waits at most `patience`. A probe that is later than that counts with its last readings.
  std::shared_ptr<const Snapshot> Sample(absl::Duration timeout);

  // Waits for every probe that is not stuck.
  std::shared_ptr<const Snapshot> Sample() { return Sample(options_.stuck_after); }

  // Samples again and again while a probe is starting, as each does only for some seconds.
  std::shared_ptr<const Snapshot> SampleOnceStarted();

  // From now on, what would be lost between samples is read each interval, and counted in the next.
  // Returns how far apart samples may then be.
  absl::Duration AllowGaps();

  // Of a capture that is replayed.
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
