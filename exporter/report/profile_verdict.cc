// The sentence that says where a profile's operators ran.
#include <algorithm>
#include <map>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "exporter/report/phrases.h"
#include "exporter/views/units.h"
#include "profiles/node_table.h"

namespace accelstat {
namespace {

class ProfileClauses {
 public:
  explicit ProfileClauses(const profiles::Profile& profile)
      : profile_(profile),
        count_(profile.model_nodes.value_or(profiles::CountNodes(profile.devices))),
        total_(CostPerRun(profile)),
        noun_(profile.unit == profiles::Unit::kLayers ? "layer"
              : profile.format == "pytorch"           ? "operator"
                                                      : "node") {}

  std::string Verdict() const {
    if (!Has(profiles::IsOperator)) return JoinClauses({NoOperators(), Cause()});
    Strings off_cpu;
    std::map<std::string_view, double> costs;  // One device may have entries of several places.
    for (const profiles::Entry& device : profile_.devices) {
      if (!IsOperator(device.place) || device.place == Place::kCpu) continue;
      if (IsPlacementOnly(profile_.unit) && device.nodes == 0) continue;
      if (!costs.contains(device.device)) off_cpu.push_back(device.device);
      costs[device.device] += device.cost.per_run;
    }
    for (std::string& name : off_cpu)
      name = (name.empty() ? "an unknown device" : name) + Share(costs[name]);
    if (off_cpu.empty()) return JoinClauses({AllOnCpu(), Cause()});
    return JoinClauses({absl::StrCat(Verb(), " on ", JoinNames(off_cpu)), OnCpu(), Outside()});
  }

 private:
  using Place = profiles::Place;

  bool Has(bool (*is_wanted)(Place)) const {
    return std::ranges::any_of(profile_.devices, is_wanted, &profiles::Entry::place);
  }

  std::string_view Verb() const {
    if (IsForecast(profile_.unit)) return "forecast: would run";
    return IsPlacementOnly(profile_.unit) ? "placed" : "ran";
  }

  std::string Share(double cost) const {
    if (!(total_ > 0) || IsPlacementOnly(profile_.unit)) return "";
    return absl::StrCat(" (", Percent(cost / total_),
                        IsForecast(profile_.unit)      ? ")"
                        : profile_.device_time_missing ? " of the host's time)"
                                                       : " of the time)");
  }

  std::string NoOperators() const {
    if (!profile_.stages.empty())
      return "this profile has times for the stages of a run, but not for operators";
    if (profile_.coverage.empty() || !count_.all || !profile_.model_nodes)
      return "this file does not say where the operators ran";
    return absl::StrCat(count_.on_cpu, " of ", Counted(*count_.all, noun_),
                        " fell back to the CPU");
  }

  // Returns the first sentence of a reason that is about the whole model.
  std::string Cause() const {
    for (const profiles::Reason& reason : profile_.reasons) {
      if (reason.type.empty() && reason.node.empty()) {
        return std::string(absl::StripSuffix(reason.text.substr(0, reason.text.find(". ")), "."));
      }
    }
    return "";
  }

  std::string AllOnCpu() const {
    if (std::ranges::count(profile_.devices, profiles::kAssumedCpu, &profiles::Entry::device) > 0) {
      return "probably ran all on the CPU: the profile shows no accelerator";
    }
    if (!IsPlacementOnly(profile_.unit))
      return absl::StrCat(Verb(), " all on the CPU, with no operator on an accelerator");
    return absl::StrCat("placed all on the CPU",
                        count_.all ? absl::StrCat(" (", Counted(*count_.all, noun_), ")") : "");
  }

  std::string OnCpu() const {
    if (!Has([](Place place) { return place == Place::kCpu; })) {
      return Has([](Place place) { return place == Place::kUnknown; })
                 ? ""
                 : absl::StrCat("no ", noun_, " is on the CPU");
    }
    const std::string share = Share(CostPerRun(profile_, Place::kCpu));
    // PyTorch runs an operator where its tensors are, and the same operator may run in both places.
    if (profile_.format == "pytorch")
      return absl::StrCat(Counted(count_.on_cpu, noun_), " ran on the CPU", share);
    // A delegate on the CPU, such as XNNPACK, may have several nodes in one entry.
    const bool is_exact = std::ranges::none_of(profile_.devices, [](const profiles::Entry& device) {
      return device.place == Place::kCpu && !device.device.starts_with("CPU");
    });
    return absl::StrCat(
        count_.all ? absl::StrCat(count_.on_cpu, " of ", Counted(*count_.all, noun_))
                   : (is_exact ? "" : "at least ") + Counted(count_.on_cpu, noun_),
        IsForecast(profile_.unit) ? " would fall" : " fell", " back to the CPU", share);
  }

  std::string Outside() const {
    constexpr double kNotableShare = 0.1;
    const double copies = CostPerRun(profile_, Place::kCopy);
    const double overhead = CostPerRun(profile_, Place::kOverhead);
    if (profile_.unit != profiles::Unit::kSeconds || profile_.device_time_missing ||
        copies + overhead <= kNotableShare * total_)
      return "";
    return absl::StrCat("the rest is ",
                        overhead == 0 ? "copies"
                        : copies == 0 ? "overhead"
                                      : "copies and overhead",
                        Share(copies + overhead));
  }

  const profiles::Profile& profile_;
  profiles::NodeCount count_;
  double total_;
  std::string_view noun_;
};

}  // namespace

std::string ProfileVerdict(const profiles::Profile& profile) {
  return ProfileClauses(profile).Verdict();
}

}  // namespace accelstat
