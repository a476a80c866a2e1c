// Sums the figures that ML runtimes report about themselves.
#pragma once

#include <string>
#include <vector>

#include "metrics/snapshot.h"

namespace accelstat {

// A model that is spread over cores counts once.
int CountModels(const std::vector<Model>& models);

void KeepOnlyCounters(RuntimeUse& use);

// `device` is the device that `more` applies to, or empty.
void AddToProcess(const RuntimeUse& more, const std::string& device, RuntimeUse& sum);
void AddToGroup(const RuntimeUse& more, const std::string& device, RuntimeUse& sum);

}  // namespace accelstat
