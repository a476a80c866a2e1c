// Parses a Core ML compute plan, as ONNX Runtime logs it with ProfileComputePlan.
// scripts/coreml-plan prints the same lines with a name appended:
//
//   Operation: ios18.matmul, Device Usage: <MLCPUComputeDevice: 0x1>, Estimated Cost: 0.049300
//   Operation: ios18.matmul, Device Usage: <MLCPUComputeDevice>, Estimated Cost: 0.0493, Name: y
#pragma once

#include <cstdint>
#include <string>

#include "profiles/lines.h"
#include "profiles/node_table.h"

namespace accelstat::profiles {

class CoreMlPlan : public LineFormat {
 public:
  void ReadLine(std::string_view line, bool unfinished) override;
  absl::StatusOr<Profile> Finish() override;

 private:
  SizeLimit limit_;
  Profile profile_{.format = "coreml_plan", .unit = Unit::kEstimatedCost};
  uint64_t operations_ = 0;
  bool from_onnxruntime_ = false;
  std::string failure_;
};

}  // namespace accelstat::profiles
