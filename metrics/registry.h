// Converts a snapshot to Prometheus metrics.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "metrics/snapshot.h"
#include "prometheus/collectable.h"
#include "prometheus/metric_family.h"

namespace accelstat {

class Registry : public prometheus::Collectable {
 public:
  explicit Registry(std::shared_ptr<const Snapshot> snapshot) : snapshot_(std::move(snapshot)) {}

  // Returns the metrics that have a value, in the catalog's order.
  std::vector<prometheus::MetricFamily> Collect() const override;

  // Returns the same metrics in Prometheus's text format.
  std::string Text() const;

 private:
  std::shared_ptr<const Snapshot> snapshot_;
};

}  // namespace accelstat
