#include "exporter/views/explanations.h"

#include <set>
#include <string_view>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "exporter/views/summary.h"

namespace accelstat {
namespace {

// A figure of the table, and the sources that can fill it. A source matches if its name is one of
// these, which are separated by commas. The first that matches and does not work is the cause.
struct FigureSources {
  std::string_view name;
  std::string_view sources;
};

constexpr FigureSources kLoadFigure = {
    "load", "figures,busy time,time per process,engine counters,sensors"};
constexpr FigureSources kOwnLoadFigure = {"load per process", "figures,time per process,busy time"};
constexpr FigureSources kDeviceMemoryFigure = {"memory",
                                               "figures,memory,VRAM use,memory per process"};
constexpr FigureSources kOwnMemoryFigure = {"memory per process", "figures,memory per process"};
constexpr FigureSources kPowerFigure = {
    "power", "figures,energy,power,energy and sensors,NPU sensors,sensors"};
constexpr FigureSources kClockFigure = {"clock", "figures,clock,clocks,sensors"};
constexpr FigureSources kTemperatureFigure = {
    "temperature", "figures,temperature,energy and sensors,NPU sensors,sensors"};
constexpr FigureSources kCpuLoadFigure = {"CPU load", "CPU time,all sources"};
constexpr FigureSources kDramUseFigure = {"DRAM use", "memory,all sources"};
constexpr FigureSources kDramTrafficFigure = {"DRAM traffic", "DRAM traffic,all sources"};

constexpr char kNoSource[] = "no source gives this for the device";

// Returns the first source of the figure that works, or that does not.
const Source* FindSource(const FigureSources& figure, const std::vector<Source>& sources,
                         bool working) {
  for (const std::string_view name : absl::StrSplit(figure.sources, ',')) {
    for (const Source& source : sources) {
      if (source.name == name && (source.state == SourceState::kWorking) == working) return &source;
    }
  }
  return nullptr;
}

const Source* FindFailure(const FigureSources& figure, const std::vector<Source>& sources) {
  return FindSource(figure, sources, /*working=*/false);
}

// Returns the source's own cause and cure. A source that works may still lack a figure for a while.
Explanation ExplainFigure(const FigureSources& figure, const std::vector<Source>& sources) {
  if (const Source* source = FindFailure(figure, sources)) return {source->detail, source->cure};
  const bool any_works = FindSource(figure, sources, /*working=*/true) != nullptr;
  return {any_works ? "its source has given no value yet" : kNoSource};
}

void AddMissing(std::string_view figure, const Explanation& why,
                std::vector<MissingFigures>& missing) {
  auto same = absl::c_find_if(missing, [&](const MissingFigures& known) {
    return known.why.cause == why.cause && known.why.cure == why.cure;
  });
  if (same == missing.end()) same = missing.insert(same, {.why = why});
  if (!absl::c_linear_search(same->figures, figure)) same->figures.emplace_back(figure);
}

}  // namespace

std::vector<MissingFigures> FindMissingFigures(const Device& device, const Snapshot& snapshot) {
  std::vector<MissingFigures> missing;
  const std::vector<Source> sources = SourcesOf(device, snapshot);
  const auto add_if = [&](bool lacks, const FigureSources& figure) {
    if (lacks) AddMissing(figure.name, ExplainFigure(figure, sources), missing);
  };
  std::set<Doubt> doubts;
  bool lacks_own_memory = false;
  for (const Process& process : snapshot.processes) {
    const DeviceUse* const use = FindUse(process, device.name);
    if (use == nullptr && !process.watched) continue;
    const auto doubt = process.busy_unknown.find(device.name);
    if (doubt != process.busy_unknown.end()) doubts.insert(doubt->second);
    lacks_own_memory =
        lacks_own_memory || (use != nullptr && use->attached && process.pid && use->memory.empty());
  }
  for (const Doubt doubt : {Doubt::kLate, Doubt::kUncounted}) {
    if (doubts.contains(doubt) && IsLoadIncomplete(device)) {
      AddMissing(kLoadFigure.name, ExplainDoubt(doubt, device, sources), missing);
    }
  }
  if (!device.utilization_ratio && !doubts.contains(Doubt::kLate)) {
    Explanation why = ExplainFigure(kLoadFigure, sources);
    if (why.cure.empty() && RunsModels(device)) {
      why.cure = "The runtime's profile would tell where a model ran: see run --profile.";
    }
    AddMissing(kLoadFigure.name, why, missing);
  }
  for (const Doubt doubt : doubts) {
    Explanation why = ExplainDoubt(doubt, device, sources);
    if (doubt == Doubt::kNoBusyTime && !device.utilization_ratio) {
      why = ExplainFigure(kLoadFigure, sources);
    } else if (doubt == Doubt::kNoBusyTime || doubt == Doubt::kUnattributed) {
      if (const Source* source = FindFailure(kOwnLoadFigure, sources)) why.cause = source->detail;
    }
    AddMissing(kOwnLoadFigure.name, why, missing);
  }
  if (!RunsModels(device)) return missing;
  add_if(!MainMemory(device).used_bytes, kDeviceMemoryFigure);
  add_if(lacks_own_memory, kOwnMemoryFigure);
  add_if(!device.power_watts && !device.power_ratio, kPowerFigure);
  add_if(!MainHertz(device), kClockFigure);
  add_if(device.temperatures_celsius.empty(), kTemperatureFigure);
  return missing;
}

std::vector<MissingFigures> FindMissingHostFigures(const Snapshot& snapshot) {
  std::vector<Source> sources;
  for (const ProbeState& probe : snapshot.probes) {
    if (probe.name == "host") sources = probe.sources;
  }
  std::vector<MissingFigures> missing;
  const auto add_if = [&](bool lacks, const FigureSources& figure) {
    if (!lacks) return;
    Explanation why = ExplainFigure(figure, sources);
    if (why.cause == kNoSource) why.cause = "no source gives this for the machine";
    AddMissing(figure.name, why, missing);
  };
  const Host host = snapshot.host.value_or(Host());
  add_if(!host.cpu_busy_ratio, kCpuLoadFigure);
  add_if(!UsedBytes(host), kDramUseFigure);
  add_if(!SumOfRates(host.dram_transferred_bytes), kDramTrafficFigure);
  return missing;
}

std::vector<Source> SourcesOf(const Device& device, const Snapshot& snapshot) {
  std::vector<Source> sources;
  for (const ProbeState& probe : snapshot.probes) {
    for (const Source& source : probe.sources) {
      if (source.device == device.name) sources.push_back(source);
    }
  }
  return sources;
}

Explanation ExplainDoubt(Doubt doubt, const Device& device, const std::vector<Source>& sources) {
  const auto cure_or = [&](const FigureSources& figure, std::string_view otherwise) {
    std::string cure = ExplainFigure(figure, sources).cure;
    return cure.empty() ? std::string(otherwise) : cure;
  };
  constexpr std::string_view kCompare = "accelstat run compares the device with a baseline.";
  constexpr std::string_view kProfile = "The runtime's profile would tell: see run --profile.";
  // A device whose load is sampled per process has a cause of its own for lacking those samples.
  const bool untimed = doubt == Doubt::kUnattributed || doubt == Doubt::kNoBusyTime;
  for (const Source& source : sources) {
    if (untimed && device.accounting.sampling_seconds > 0 &&
        source.state != SourceState::kWorking &&
        (source.name == "time per process" || source.name == "figures")) {
      return {source.detail, source.cure.empty() ? std::string(kProfile) : source.cure};
    }
  }
  switch (doubt) {
    case Doubt::kUnattributed:
      return {"the device did work that is attributed to no process",
              cure_or(kOwnLoadFigure, kCompare)};
    case Doubt::kShared:
      return {"the device's time is attributed to a whole app or to a service",
              std::string(kCompare)};
    case Doubt::kLate:
      return {"the driver counts a process's work only once that work pauses",
              "The time appears when the work pauses. For what would show it sooner, see \"engine "
              "counters\" and \"time per process\" in accelstat doctor."};
    case Doubt::kUncounted:
      return {"the driver does not count " + device.accounting.uncounted_work + " per process",
              std::string(kProfile)};
    case Doubt::kSampled:
      return {"the driver samples one process at a time, so a busy neighbour can hide light work",
              absl::StrCat("Watch the process for at least ", device.accounting.sampling_seconds,
                           " s.")};
    case Doubt::kUnreadable:
      return {"the open files of a watched process cannot be read", "Run as root."};
    default:
      break;
  }
  if (device.accounting.busy_misses_work) {
    return {"the source of the device's load can miss work", std::string(kProfile)};
  }
  return {"the device has no busy time for this process", cure_or(kLoadFigure, kProfile)};
}

std::vector<std::string> ExplainMissingFigures(const Snapshot& snapshot) {
  std::vector<std::pair<std::string, std::vector<std::string>>> devices_by_text;
  for (const Device& device : snapshot.devices) {
    for (const auto& [figures, why] : FindMissingFigures(device, snapshot)) {
      const std::string text = absl::StrCat(absl::StrJoin(figures, ", "), ": ", why.cause, ".",
                                            why.cure.empty() ? "" : " ", why.cure);
      auto same = absl::c_find_if(devices_by_text, [&](const auto& e) { return e.first == text; });
      if (same == devices_by_text.end()) same = devices_by_text.insert(same, {text, {}});
      same->second.push_back(device.name);
    }
  }
  std::vector<std::string> sentences;
  for (const auto& [text, devices] : devices_by_text) {
    const std::string names = devices.size() > 3
                                  ? absl::StrCat(devices[0], " and ", devices.size() - 1, " more")
                                  : absl::StrJoin(devices, ", ");
    sentences.push_back(absl::StrCat(names, " ", text));
  }
  return sentences;
}

}  // namespace accelstat
