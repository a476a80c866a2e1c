// The value of --expect, and whether a run has met it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "exporter/report/report.h"

namespace accelstat {

class Expectation {
 public:
  // Takes a kind, a device or a device without its number, and optionally `:PERCENT`.
  static absl::StatusOr<Expectation> Parse(std::string_view text);

  // It is met if any one device meets it. `unseen_seconds` is what a time that is a lower bound
  // may lack, and `blind` says that a device may be missing from `report`.
  Outcome Check(const Report& report, double unseen_seconds, bool blind) const;

 private:
  bool Names(const DeviceReport& device) const;
  Outcome CheckOne(const DeviceReport& device, double wall_seconds, double unseen_seconds) const;

  std::string text_;
  std::string name_;
  std::optional<double> share_;
};

}  // namespace accelstat
