// The flags that say what to sample, which several commands share.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "exporter/cli/command.h"
#include "platform/process/watch_list.h"
#include "platform/sampler/sampler.h"

namespace accelstat {

// `own`, followed by the flags that choose the sources.
std::vector<FlagUse> WithSourceFlags(std::vector<FlagUse> own);

// `own`, followed by all flags of this file.
std::vector<FlagUse> WithSamplingFlags(std::vector<FlagUse> own);

absl::StatusOr<absl::Duration> IntervalFromFlags();

// The machine, or a capture, which then sets the flags that it was taken with.
absl::StatusOr<std::shared_ptr<Os>> OsFromFlags();

// Those flags, for a capture to keep.
std::map<std::string, std::string> SourceFlagValues();

absl::StatusOr<std::unique_ptr<Sampler>> SamplerFromFlags();
// `watch` stands in for --watch.
absl::StatusOr<std::unique_ptr<Sampler>> SamplerFromFlags(
    const std::shared_ptr<Os>& os, const std::optional<WatchList>& watch = {});

}  // namespace accelstat
