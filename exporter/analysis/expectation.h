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
  // Parses a kind (`npu`), a device (`ane0`) or a family (`ane`), with an optional `:PERCENT`.
  static absl::StatusOr<Expectation> Parse(std::string_view text);

  // Returns "met" if any one device meets the expectation. If `probe_failing`, `report` may lack a
  // device.
  ExpectationResult Check(const Report& report, bool probe_failing) const;

  const std::string& text() const { return text_; }

 private:
  bool Matches(const DeviceReport& device) const;
  ExpectationResult CheckDevice(const DeviceReport& device, double wall_seconds) const;

  std::string text_;
  std::string name_;
  std::optional<double> share_;
};

}  // namespace accelstat
