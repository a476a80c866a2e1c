// Reads each power rail's energy from IOReport, falling back to powermetrics and, for the ANE, to
// the sum over all apps.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "metrics/meter.h"
#include "platform/probes/apple/coalitions.h"
#include "platform/probes/apple/energy_counters.h"
#include "platform/probes/apple/powermetrics.h"

namespace accelstat::apple {

inline constexpr std::string_view kNoPowermetrics = "off";

struct RailEnergy {
  std::vector<Count> counts;  // Empty while the energy is unknown.
  std::optional<double> age_seconds;
  double delay_seconds = 0;  // How long after the work the energy may show it.
  bool listed = false;       // Some source lists the rail, so its hardware exists.
  Source source;             // The caller sets the name and the device.
};

struct EnergyView {
  ByRail<RailEnergy> rails;
  PowermetricsView tool;
  bool has_tool = false;
  bool starting = false;
};

class Energy {
 public:
  // `powermetrics` is a program to start at once, or `off`. If empty, root starts the system's copy
  // when it is first needed, and keeps it running because the counters stall again without it.
  Energy(std::shared_ptr<Os> os, std::string powermetrics, absl::Duration interval);

  // Pass false for `has_silicon` if the machine has no IOReport.
  EnergyView Read(bool has_silicon, const CoalitionGains& coalitions);

 private:
  enum class Origin { kIoReport, kPowermetrics, kApps };

  // Sums the energy spans of one rail. When the source changes, the overlap is counted once.
  class RailMeter {
   public:
    void Add(EnergySpan span, Origin origin, absl::Duration interval);
    std::vector<Count> ToCounts(Instant now) const;
    Origin origin() const { return origin_; }

   private:
    std::optional<Meter> meter_;
    Instant covered_until_;
    Origin origin_ = Origin::kIoReport;
  };

  ByRail<RailReading> ReadCounters(Instant now);
  Source DiagnoseRail(const RailReading& reading) const;
  void EstimateAne(const CoalitionGains& coalitions, const RailReading& counter, Instant now,
                   RailEnergy& energy);

  const std::shared_ptr<Os> os_;
  const std::string program_;
  const absl::Duration interval_;
  EnergyCounters model_{/*in_pmp=*/false};
  EnergyCounters pmp_{/*in_pmp=*/true};
  ByRail<RailMeter> meters_;
  std::unique_ptr<Powermetrics> tool_;
};

}  // namespace accelstat::apple
