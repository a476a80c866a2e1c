#include "platform/probes.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "platform/apple/apple_probe.h"
#include "platform/apple/energy.h"
#include "platform/drm/drm_probe.h"
#include "platform/drm/sleep_guard.h"
#include "platform/host/host_probe.h"
#include "platform/intel/intel_probe.h"
#include "platform/mediatek/mediatek_probe.h"
#include "platform/process/process_walk.h"
#include "platform/process/watch_probe.h"

namespace accelstat {
namespace {

// What probes share.
struct Context {
  std::shared_ptr<Os> os;
  const ProbeOptions& options;
  std::shared_ptr<ProcessWalk> walk;
  std::shared_ptr<SleepGuard> guard;
};

bool OnLinux(const Context& c) { return !c.os->IsMac(); }

struct Entry {
  const char* name;
  bool (*applies)(const Context&);
  std::unique_ptr<Probe> (*make)(const Context&);
};

// A vendor's tool that the user names is started on any OS.
constexpr Entry kProbes[] = {
    {"host", [](const Context&) { return true; },
     [](const Context& c) { return OnLinux(c) ? MakeHostProbe(c.os) : MakeMacHostProbe(c.os); }},
    {"intel", OnLinux,
     [](const Context& c) {
       return MakeIntelProbe(c.os, c.guard, c.options.intrusive.contains("xe_pmu"));
     }},
    {"neuron", [](const Context& c) { return OnLinux(c) || !c.options.neuron.monitor.empty(); },
     [](const Context& c) {
       return MakeNeuronProbe(c.os, c.walk, c.options.neuron, c.options.interval);
     }},
    {"apple",
     [](const Context& c) {
       const std::string& tool = c.options.powermetrics;
       return !OnLinux(c) || (!tool.empty() && tool != apple::kNoPowermetrics);
     },
     [](const Context& c) {
       return MakeAppleProbe(c.os, c.options.powermetrics, c.options.watch, c.options.interval);
     }},
    {"mediatek", OnLinux,
     [](const Context& c) {
       return MakeMediatekProbe(c.os, c.walk, c.options.intrusive, c.options.interval);
     }},
    {"drm", OnLinux, [](const Context& c) { return MakeDrmProbe(c.os, c.walk, c.guard); }},
};

constexpr std::string_view kIntrusiveSources[] = {"xe_pmu", "apu_ftrace", "apu_clock", "mali_proc"};

}  // namespace

absl::StatusOr<std::set<std::string>> ParseIntrusiveList(std::string_view list) {
  std::set<std::string> names;
  for (const std::string_view item : absl::StrSplit(list, ',', absl::SkipWhitespace())) {
    const std::string_view name = absl::StripAsciiWhitespace(item);
    if (std::count(std::begin(kIntrusiveSources), std::end(kIntrusiveSources), name) == 0) {
      return absl::InvalidArgumentError(absl::StrCat("there is no such source as '", name,
                                                     "', only ",
                                                     absl::StrJoin(kIntrusiveSources, ", ")));
    }
    names.emplace(name);
  }
  return names;
}

absl::StatusOr<std::set<std::string>> ParseProbeList(std::string_view list) {
  std::set<std::string> all;
  for (const Entry& entry : kProbes) all.insert(entry.name);
  std::set<std::string> wanted;
  std::set<std::string> left_out;
  for (const std::string_view item : absl::StrSplit(list, ',', absl::SkipWhitespace())) {
    std::string_view name = absl::StripAsciiWhitespace(item);
    const bool minus = absl::ConsumePrefix(&name, "-");
    if (name == "all" && !minus) {
      wanted = all;
    } else if (all.contains(std::string(name))) {
      (minus ? left_out : wanted).emplace(name);
    } else {
      return absl::InvalidArgumentError(
          absl::StrCat("there is no probe '", name, "', only ", absl::StrJoin(all, ", ")));
    }
  }
  for (const std::string& name : all) {
    if (!wanted.empty() && !wanted.contains(name)) left_out.insert(name);
  }
  if (left_out == all) return absl::InvalidArgumentError("no probe is left");
  return left_out;
}

std::vector<NamedProbe> MakeProbes(const std::shared_ptr<Os>& os, const ProbeOptions& options) {
  const Context context{os, options,
                        std::make_shared<ProcessWalk>(os, options.watch, options.interval),
                        std::make_shared<SleepGuard>(os, options.interval)};
  std::vector<NamedProbe> probes;
  for (const Entry& entry : kProbes) {
    if (options.left_out.contains(entry.name) || !entry.applies(context)) continue;
    probes.push_back({entry.name, entry.make(context)});
  }
  if (options.watch.empty()) return probes;
  if (OnLinux(context)) {
    probes.push_back({"process", MakeWatchProbe(context.walk)});
  } else if (options.left_out.contains("apple")) {
    probes.push_back({"process", MakeMacWatchProbe(os, options.watch)});
  }
  return probes;
}

}  // namespace accelstat
