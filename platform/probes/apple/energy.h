// Each rail's energy, from IOReport where that gives it and else from powermetrics.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "metrics/meter.h"
#include "platform/probes/apple/energy_counters.h"
#include "platform/probes/apple/powermetrics.h"

namespace accelstat::apple {

inline constexpr std::string_view kNoPowermetrics = "off";

struct RailEnergy {
  std::vector<Count> counts;  // Empty while it is unknown.
  std::optional<double> age_seconds;
  bool listed = false;  // Some source knows of it, so its hardware is there.
  Source source;        // Without a name or a device.
};

struct EnergyView {
  ByRail<RailEnergy> rails;
  PowermetricsView tool;
  bool has_tool = false;
  bool starting = false;
};

class Energy {
 public:
  // `powermetrics` is a program to start at once, or `off`. If it is empty, macOS's own is started
  // once it is needed and we are root. It then runs on, since counters stall again without it.
  Energy(std::shared_ptr<Os> os, std::string powermetrics, absl::Duration interval);

  // `on_chip` is false where there is no IOReport to ask.
  EnergyView Read(bool on_chip);

 private:
  // Sums the spans of one rail. Where sources take turns, their overlap counts once.
  class RailMeter {
   public:
    void Add(EnergySpan span, bool from_tool, absl::Duration interval);
    std::vector<Count> ToCounts(Instant now) const;

   private:
    std::optional<Meter> meter_;
    Instant covered_until_;
    bool from_tool_ = false;
  };

  ByRail<RailReading> ReadBanks(Instant now);
  void AddFromTool(Rail rail, const PowermetricsView& tool);
  Source Explain(const RailReading& reading) const;

  const std::shared_ptr<Os> os_;
  const std::string choice_;
  const absl::Duration interval_;
  EnergyCounters model_{/*in_pmp=*/false};
  EnergyCounters pmp_{/*in_pmp=*/true};
  ByRail<RailMeter> meters_;
  std::unique_ptr<Powermetrics> tool_;
};

}  // namespace accelstat::apple
