// Lets a placeholder for a device give way to a probe that reads the device.
#pragma once

#include <memory>
#include <vector>

#include "metrics/readings.h"

namespace accelstat {

// Returns `readings` without the placeholders that one of `devices` replaces, and without their
// clients and sources. See DeviceReading::placeholder.
std::shared_ptr<const Readings> DropReplacedPlaceholders(
    std::shared_ptr<const Readings> readings, const std::vector<const DeviceReading*>& devices);

}  // namespace accelstat
