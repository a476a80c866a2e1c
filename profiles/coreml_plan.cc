// Parses a Core ML compute plan, as ONNX Runtime logs it with ProfileComputePlan.
// scripts/coreml-plan prints the same lines with a name appended:
//
//   Operation: ios18.matmul, Device Usage: <MLCPUComputeDevice: 0x1>, Estimated Cost: 0.049300
//   Operation: ios18.matmul, Device Usage: <MLCPUComputeDevice>, Estimated Cost: 0.0493, Name: y
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "profiles/fields.h"
#include "profiles/lines.h"
#include "profiles/node_table.h"
#include "util/parse.h"

namespace accelstat::profiles {
namespace {

Place PlaceOfCoreMlDevice(std::string_view device) {
  if (device == "MLCPUComputeDevice") return Place::kCpu;
  if (device == "MLGPUComputeDevice" || device == "MLNeuralEngineComputeDevice") {
    return Place::kAccelerator;
  }
  return Place::kUnknown;
}

class CoreMlPlan final : public LineFormat {
 public:
  void ReadLine(std::string_view line, bool unfinished) override {
    if (const auto cause = After(line, "Error loading compute plan: ")) {
      failure_ = absl::StrCat("Core ML could not load the compute plan: ", cause->substr(0, 200));
      return;
    }
    if (absl::StrContains(line, "Error loading program from compute plan")) {
      failure_ =
          "Core ML has no compute plan for a model that is not an ML Program. Set the provider's "
          "option ModelFormat to MLProgram";
      return;
    }
    const std::string_view type = Between(line, "Operation: ", ", Device Usage: ");
    if (type.empty()) {
      if (unfinished && operations_ > 0 && absl::StrContains(line, "Operation:"))
        ++profile_.skipped;
      return;
    }
    ++operations_;
    const std::string_view usage = Between(line, ", Device Usage: ", ", Estimated Cost: ");
    const std::string_view rest = After(line, ", Estimated Cost: ").value_or("");
    const std::string_view number = rest.substr(0, rest.find(','));
    const std::optional<double> cost = ParseAmount(number);
    // The log prints six decimals, so fewer at the end of the input mean a truncated number.
    const bool cut = unfinished && number == rest && After(number, ".").value_or("").size() < 6;
    if (!cost || cut || usage.empty()) {
      ++profile_.skipped;
      return;
    }
    // Constants have no device and no cost.
    if (usage == "(null)" && *cost == 0) return;
    std::string_view device = usage == "(null)" ? "" : After(usage, "<").value_or(usage);
    device = device.substr(0, device.find_first_of(":>"));
    const std::string_view name = After(rest, ", Name: ").value_or("");
    from_onnxruntime_ |= absl::StrContains(usage, ": 0x");
    if (!limit_.TryAdd(name.size() + 2 * type.size() + device.size())) return;
    profile_.nodes.push_back(
        {.name = name.empty() ? absl::StrCat(type, "_", operations_ - 1) : std::string(name),
         .type = std::string(type),
         .device = std::string(device),
         .place = PlaceOfCoreMlDevice(device),
         .cost = {.per_run = *cost}});
  }

  absl::StatusOr<Profile> Finish() override {
    if (!limit_.status().ok()) return limit_.status();
    if (profile_.nodes.empty()) {
      if (!failure_.empty()) return absl::InvalidArgumentError(failure_);
      if (operations_ == 0) return absl::NotFoundError("");
      return absl::InvalidArgumentError(
          profile_.skipped > 0
              ? "this Core ML compute plan is cut off or damaged, and has no complete operator"
              : "this Core ML compute plan assigns no operator to a device");
    }
    double sum = 0;
    for (const Entry& node : profile_.nodes) sum += node.cost.per_run;
    // The costs of one plan sum to 1.
    if (sum == 0) {
      profile_.unit = Unit::kOperators;
      for (Entry& node : profile_.nodes) node.cost.per_run = 1;
      profile_.notes.emplace_back("The plan has no costs, so each operator counts as one.");
    } else if (sum > 1.5) {
      profile_.notes.emplace_back(
          "The log holds the plans of several models or partitions. Each plan has equal weight "
          "here, "
          "regardless of its run time.");
    }
    if (from_onnxruntime_) {
      profile_.notes.emplace_back(
          "Nodes that ONNX Runtime did not hand to Core ML are not in the plan. ONNX Runtime's own "
          "profile shows them.");
    }
    if (!failure_.empty())
      profile_.notes.push_back(absl::StrCat("A plan is missing. ", failure_, "."));
    return std::move(profile_);
  }

 private:
  SizeLimit limit_;
  Profile profile_{.format = "coreml_plan", .unit = Unit::kEstimatedCost};
  uint64_t operations_ = 0;
  bool from_onnxruntime_ = false;
  std::string failure_;
};

}  // namespace

std::unique_ptr<LineFormat> MakeCoreMlParser() { return std::make_unique<CoreMlPlan>(); }

}  // namespace accelstat::profiles
