#include "platform/probes/intel/engine_counters.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "metrics/source.h"
#include "platform/linux/drm/drivers.h"
#include "platform/os/files.h"

namespace accelstat {
namespace {

// Indexed by the class numbers in xe_drm.h.
constexpr const char* kXeClasses[] = {"render", "copy", "video", "video_enhance", "compute"};
constexpr int kMaxXeInstances = 9;

std::string PmuName(const DrmDevice& device) {
  if (device.driver == "i915" && device.bus_id == "0000:00:02.0") return "i915";
  return absl::StrCat(device.driver, "_", absl::StrReplaceAll(device.bus_id, {{":", "_"}}));
}

}  // namespace

absl::Status EngineCounters::OpenI915(Os& os, const Pmu& pmu) {
  const absl::StatusOr<std::vector<std::string>> events = os.List(pmu.folder + "/events");
  if (!events.ok()) return events.status();
  std::map<std::string, std::vector<std::string>> events_by_class;
  for (const std::string& event : *events) {
    if (!event.ends_with("-busy")) continue;
    const std::string word = event.substr(0, event.find_first_of("0123456789"));
    events_by_class[EngineClass(FindDriver("i915"), "gpu", word)].push_back(event);
  }
  absl::Status failure;
  for (const auto& [name, class_events] : events_by_class) {
    absl::Status status;
    std::vector<uint64_t> configs;
    for (const std::string& event : class_events) {
      status.Update(Store(EventConfig(os, pmu, event), configs.emplace_back()));
    }
    std::unique_ptr<PerfGroup> group;
    if (status.ok()) status = Store(os.OpenPerf(pmu.type, pmu.cpu, configs), group);
    if (status.ok()) classes_[name].groups.push_back(std::move(group));
    KeepWorst(failure, status);
  }
  return failure;
}

// xe's PMU does not list the engines, but refuses to open an engine that does not exist.
absl::Status EngineCounters::OpenXe(Os& os, const Pmu& pmu, const std::vector<Gt>& gts) {
  for (const Gt& gt : gts) {
    for (size_t number = 0; number < std::size(kXeClasses); ++number) {
      for (int instance = 0; instance < kMaxXeInstances; ++instance) {
        const std::string terms = absl::StrFormat("gt=%d,engine_class=%d,engine_instance=%d",
                                                  gt.number(), number, instance);
        std::vector<uint64_t> configs(2);
        absl::Status status = Store(EventConfig(os, pmu, "engine-active-ticks", terms), configs[0]);
        status.Update(Store(EventConfig(os, pmu, "engine-total-ticks", terms), configs[1]));
        if (!status.ok()) return status;
        auto group = os.OpenPerf(pmu.type, pmu.cpu, configs);
        if (group.ok()) {
          classes_[kXeClasses[number]].groups.push_back(*std::move(group));
        } else if (!absl::IsNotFound(group.status())) {
          classes_.clear();  // A class that lacks an engine would give a wrong mean.
          return group.status();
        }
      }
    }
  }
  return absl::OkStatus();
}

// After the driver is unbound, its counters stop without an error, which would look like idleness.
// A rebind shows as a new PMU type or a new card number.
void EngineCounters::Reopen(Os& os, const DrmDevice& device, const std::vector<Gt>& gts) {
  const absl::StatusOr<Pmu> pmu = FindPmu(os, PmuName(device));
  if (pmu.ok() && *pmu == pmu_ && !classes_.empty()) return;
  classes_.clear();
  opened_ = Store(pmu, pmu_);
  if (!pmu.ok()) return;
  opened_at_ = os.Now();
  opened_ = device.driver == "xe" ? OpenXe(os, *pmu, gts) : OpenI915(os, *pmu);
  if (opened_.ok() && classes_.empty()) {
    opened_ = absl::NotFoundError(absl::StrCat(pmu->folder, " has no engine counters"));
  }
  if (absl::IsPermissionDenied(opened_)) advice_ = PerfAdvice(os);
}

absl::StatusOr<std::vector<Count>> EngineCounters::ReadClass(Os& os, bool xe, Class& engines) {
  std::vector<Count> counts;
  for (const std::unique_ptr<PerfGroup>& group : engines.groups) {
    const absl::StatusOr<std::vector<uint64_t>> values = group->Read();
    if (!values.ok()) return values.status();
    const Instant now = os.Now();
    if (xe) {
      counts.push_back({.raw = values->at(0), .time = now, .clock_ticks = values->at(1)});
    } else {
      for (const uint64_t value : *values) counts.push_back({value, now});
    }
  }
  const double share = 1 / static_cast<double>(counts.size());
  uint64_t sum = 0;
  for (size_t i = 0; i < counts.size(); ++i) {
    counts[i].rule = DeviceTimeRule((xe ? 1 : 1e-9) * share, share);
    // These counters include running work, so a burst is false. i915 shows one after a GPU reset.
    counts[i].rule.max_burst = 2 * share;
    counts[i].id = absl::StrCat(i);
    counts[i].epoch = absl::ToInt64Nanoseconds(opened_at_);
    sum += counts[i].raw;
  }
  if (std::exchange(engines.last_sum, sum) != sum) worked_ = true;
  return counts;
}

absl::Status EngineCounters::Read(Os& os, const DrmDevice& device, const std::vector<Gt>& gts,
                                  std::vector<EngineReading>& engines) {
  if (retry_.Due(os.Now()) || !classes_.empty()) Reopen(os, device, gts);
  worked_ = false;
  for (auto& [name, open] : classes_) {
    absl::StatusOr<std::vector<Count>> counts = ReadClass(os, device.driver == "xe", open);
    if (!counts.ok()) {
      opened_ = counts.status();
      classes_.clear();
      break;
    }
    engines.push_back({{name}, Basis::kMeasured, *std::move(counts)});
  }
  return opened_;
}

}  // namespace accelstat
