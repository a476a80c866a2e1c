// The sampling flags, which several commands share.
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

// Returns `flags` followed by the flags that select the sources.
std::vector<FlagSpec> WithSourceFlags(std::vector<FlagSpec> flags);

// Returns `flags` followed by all sampling flags, including those that select the sources.
std::vector<FlagSpec> WithSamplingFlags(std::vector<FlagSpec> flags);

absl::StatusOr<absl::Duration> IntervalFromFlags();

// Returns this machine's Os or a capture's. A capture also restores the flags it was taken with.
absl::StatusOr<std::shared_ptr<Os>> OsFromFlags();

// Returns the non-default source flags, for storing in a capture.
std::map<std::string, std::string> SourceFlagValues();

absl::StatusOr<std::unique_ptr<Sampler>> SamplerFromFlags();
// `watch`, if set, replaces --watch.
absl::StatusOr<std::unique_ptr<Sampler>> SamplerFromFlags(
    const std::shared_ptr<Os>& os, const std::optional<WatchList>& watch = {});

}  // namespace accelstat
