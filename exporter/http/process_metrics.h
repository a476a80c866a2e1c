// The exporter's own metrics, under the names that Prometheus's client libraries give them.
#pragma once

#include <string>

namespace accelstat {

// Returns the metrics in Prometheus's text format, without those that cannot be read.
std::string ProcessMetricsText();

}  // namespace accelstat
