// Runs powermetrics and collects its samples.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "platform/os/supervisor.h"
#include "platform/probes/apple/power_sample.h"

namespace accelstat::apple {

struct PowermetricsView {
  struct Arrival {
    PowerSample sample;
    Instant time;
  };
  std::vector<Arrival> arrivals;      // The samples received since the last view.
  std::optional<PowerSample> latest;  // Unset once the latest sample is stale.
  bool starting = false;
  uint64_t lost = 0;
  std::vector<Source> sources;
};

class Powermetrics {
 public:
  // While the energy counters are `stalled`, the first sample after each start is dropped, because
  // it may include all the energy that accumulated during the stall.
  Powermetrics(std::shared_ptr<Os> os, std::string program, absl::Duration interval, bool stalled);

  PowermetricsView View(bool stalled);

 private:
  Tool MakeTool();
  absl::Status HandleSample(std::string_view frame, bool first_of_run);

  const std::shared_ptr<Os> os_;
  const std::string program_;
  const absl::Duration period_;
  std::atomic<bool> stalled_;
  std::optional<PowermetricsView::Arrival> latest_;
  uint64_t truncated_ = 0;

  std::mutex mutex_;
  std::vector<PowermetricsView::Arrival> arrivals_;
  Supervisor supervisor_;  // Declared last, so that its thread stops first.
};

}  // namespace accelstat::apple
