// The flags that say what to sample, which several commands share.
#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "exporter/cli/command.h"
#include "platform/sampler.h"

namespace accelstat {

// `own`, followed by the flags that choose the sources.
std::vector<FlagUse> WithSourceFlags(std::vector<FlagUse> own);

// `own`, followed by all flags of this file.
std::vector<FlagUse> WithSamplingFlags(std::vector<FlagUse> own);

absl::StatusOr<std::unique_ptr<Sampler>> SamplerFromFlags();

}  // namespace accelstat
