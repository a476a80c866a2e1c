// A running powermetrics.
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
  std::vector<Arrival> arrivals;      // Those since the last view.
  std::optional<PowerSample> latest;  // While it still speaks of the present.
  bool starting = false;
  uint64_t lost = 0;
  std::vector<Source> sources;
};

class Powermetrics {
 public:
  // While the counters are `stalled`, a run's first sample is dropped: it may hold all that they
  // kept back.
  Powermetrics(std::shared_ptr<Os> os, std::string program, absl::Duration interval, bool stalled);

  PowermetricsView View(bool stalled);

 private:
  Tool Describe();
  absl::Status Take(std::string_view frame, bool first_of_run);

  const std::shared_ptr<Os> os_;
  const std::string program_;
  const absl::Duration period_;
  std::atomic<bool> stalled_;
  std::optional<PowermetricsView::Arrival> latest_;
  uint64_t cut_short_ = 0;

  std::mutex mutex_;
  std::vector<PowermetricsView::Arrival> arrivals_;
  Supervisor supervisor_;  // Last, so that its thread ends first.
};

}  // namespace accelstat::apple
