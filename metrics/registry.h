// A snapshot as Prometheus metrics.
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

  // The families of the catalog that have a value, in its order.
  std::vector<prometheus::MetricFamily> Collect() const override;

  // The same in Prometheus's text format.
  std::string Text() const;

 private:
  std::shared_ptr<const Snapshot> snapshot_;
};

}  // namespace accelstat
