// What ONNX Runtime's execution providers are, by their names.
#pragma once

#include <string_view>

#include "profiles/profile.h"

namespace accelstat::profiles {

// Returns kCopy for the nodes that the runtime inserts between two providers.
Place PlaceOfOnnxNode(std::string_view provider, std::string_view type);

// Returns true if a node returns before the device has finished its work.
bool ProviderQueuesWork(std::string_view provider);

// Returns true if the provider turns a whole partition of the model into one node.
bool ProviderFusesNodes(std::string_view provider);

}  // namespace accelstat::profiles
