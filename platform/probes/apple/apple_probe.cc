// The probe for Apple Silicon: the Neural Engine, the GPU and the chip's energy.
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "platform/probe.h"
#include "platform/probes/apple/ane.h"
#include "platform/probes/apple/energy.h"
#include "platform/probes/apple/gpu.h"
#include "util/rewrite.h"
#include "util/status.h"

namespace accelstat {
namespace apple {
namespace {

class AppleProbe final : public Probe {
 public:
  AppleProbe(const std::shared_ptr<Os>& os, std::string powermetrics, WatchList watch,
             absl::Duration interval)
      : os_(os),
        processes_(*os, std::move(watch)),
        energy_(os, std::move(powermetrics), interval),
        gpu_(*os),
        ane_(*os) {}

  Readings Read() override {
    if (!system_) {
      system_ = os_->IsMac() ? ReadSystem(*os_)
                             : System{.silicon = absl::NotFoundError("this machine is not a Mac")};
    }
    const bool has_silicon = system_->silicon.ok();
    Readings out;
    const absl::Status listed = os_->IsMac() && !system_->translated
                                    ? processes_.Update(has_silicon && system_->accounts_for_ane)
                                    : system_->silicon;
    const CoalitionGains coalitions = coalitions_.Read(*os_, *system_);
    const EnergyView energy = energy_.Read(has_silicon, coalitions);

    DeviceReading gpu = MakeDevice("agx", "gpu", "GPU");
    DeviceReading ane = MakeDevice("ane", "ane", "ANE");
    gpu.accounting.users_hidden = !has_silicon;
    ane.accounting.users_hidden = true;  // Work can be sent through a daemon.
    absl::Status has_gpu = system_->silicon;
    absl::Status has_ane = system_->silicon;
    if (has_silicon) {
      has_gpu = gpu_.Read(coalitions, processes_, gpu, out);
      has_ane = ane_.Read(*system_, energy.rails[kAneRail], coalitions, processes_, ane, out);
    }
    AddPowermetricsValues(energy.tool, gpu, out);
    AddDevice(std::move(gpu), has_gpu, energy.rails[kGpuRail], out);
    AddDevice(std::move(ane), has_ane, energy.rails[kAneRail], out);
    if (!has_silicon && out.devices.empty()) {
      out.sources = {DiagnoseOnMac("Apple's GPU and Neural Engine", system_->silicon, {})};
    }
    if (has_silicon || energy.tool.latest) AddHostEnergy(energy, out);
    if (os_->IsMac()) AddProcesses(listed, out);

    out.sources.insert(out.sources.end(), energy.tool.sources.begin(), energy.tool.sources.end());
    if (energy.has_tool) out.lost_events = energy.tool.lost;
    out.starting = energy.starting;
    out.present = !out.devices.empty() || energy.has_tool;
    out.failed = energy.has_tool && !energy.starting && out.devices.empty();
    return out;
  }

 private:
  DeviceReading MakeDevice(const char* bus_id, const char* family, std::string_view what) const {
    const std::string_view chip = absl::StripPrefix(system_->chip, "Apple ");
    return {.bus_id = bus_id,
            .family = family,
            .vendor = "apple",
            .model = absl::StrCat(chip.empty() ? "Apple" : chip, " ", what)};
  }

  // Adds powermetrics' values other than energy, where IOReport has not provided them.
  void AddPowermetricsValues(const PowermetricsView& tool, DeviceReading& gpu, Readings& out) {
    for (const PowermetricsView::Arrival& arrival : tool.arrivals) {
      const PowerSample& sample = arrival.sample;
      if (!sample.gpu_awake_ratio || !gpu.awake.empty()) continue;
      if (!tool_awake_.rate) tool_awake_.since = arrival.time;
      tool_awake_.total += *sample.gpu_awake_ratio * absl::ToDoubleSeconds(sample.window);
      tool_awake_.rate = sample.gpu_awake_ratio;
    }
    if (!tool.latest) return;
    const PowerSample& sample = *tool.latest;
    if (gpu.awake.empty() && sample.gpu_awake_ratio) {
      gpu.awake[""] = {.time = os_->Now(), .id = "powermetrics", .summed = tool_awake_};
    }
    if (gpu.clocks.empty() && sample.gpu_hertz) gpu.clocks = {{"gpu", sample.gpu_hertz}};
    Host& host = out.host.emplace().gauges;
    host.model = sample.model;
    host.cpus = sample.cpus;
    host.cpu_frequency_hertz = sample.cluster_hertz;
    host.thermal_pressure = sample.thermal_pressure;
  }

  static void AddDevice(DeviceReading device, const absl::Status& found, const RailEnergy& energy,
                        Readings& out) {
    if (!found.ok() && !energy.listed && device.awake.empty()) {
      out.sources.push_back(DiagnoseOnMac(device.model, found, {}));
      return;
    }
    device.energy = energy.counts;
    device.energy_age_seconds = energy.age_seconds;
    // Without busy time, energy is the evidence of work, and the decision must wait for it.
    if (device.engines.empty()) device.accounting.delay_seconds = energy.delay_seconds;
    Source& source = out.sources.emplace_back(energy.source);
    source.name = "energy";
    source.device = device.bus_id;
    out.devices.push_back(std::move(device));
  }

  static void AddHostEnergy(const EnergyView& energy, Readings& out) {
    if (!out.host) out.host.emplace();
    out.host->cpu_energy = energy.rails[kCpuRail].counts;
    out.host->dram_energy = energy.rails[kDramRail].counts;
    out.sources.emplace_back(energy.rails[kCpuRail].source).name = "CPU energy";
    out.sources.emplace_back(energy.rails[kDramRail].source).name = "DRAM energy";
  }

  void AddProcesses(const absl::Status& listed, Readings& out) {
    if (listed.ok()) processes_.AddOwners(out.owners);
    out.sources.push_back(DiagnoseOnMac("processes", listed, {"the kernel's process list"}));
    out.sources.push_back(DiagnoseOnMac("other users' CPU time and memory",
                                        processes_.usage_status(), {"proc_pid_rusage"}));
  }

  const std::shared_ptr<Os> os_;
  std::optional<System> system_;
  Processes processes_;
  Coalitions coalitions_;
  Energy energy_;
  Gpu gpu_;
  Ane ane_;
  Summed tool_awake_;
};

class MacWatchProbe final : public Probe {
 public:
  MacWatchProbe(const std::shared_ptr<Os>& os, WatchList watch)
      : os_(os), system_(ReadSystem(*os)), processes_(*os, std::move(watch)) {}

  Readings Read() override {
    const absl::Status listed =
        system_.translated ? system_.silicon : processes_.Update(/*has_neural_memory=*/false);
    Readings out{.present = true, .failed = !listed.ok()};
    if (listed.ok()) processes_.AddOwners(out.owners);
    out.sources = {
        DiagnoseOnMac("--watch", listed, {absl::StrCat("processes found: ", out.owners.size())})};
    return out;
  }

 private:
  const std::shared_ptr<Os> os_;
  const System system_;
  Processes processes_;
};

std::unique_ptr<Probe> MakeAppleProbe(const ProbeContext& context) {
  const ProbeOptions& options = context.options;
  const std::string tool = options.Flag("powermetrics");
  // A program named by --powermetrics is started on any operating system.
  if (!context.os->IsMac() && (tool.empty() || tool == kNoPowermetrics)) return nullptr;
  return std::make_unique<AppleProbe>(context.os, tool, options.watch, options.interval);
}

// The apple probe also reports watched processes, so this probe runs only when that is disabled.
std::unique_ptr<Probe> MakeWatchProbe(const ProbeContext& context) {
  const ProbeOptions& options = context.options;
  if (!context.os->IsMac() || options.watch.empty() || !options.left_out.contains("apple"))
    return nullptr;
  return std::make_unique<MacWatchProbe>(context.os, options.watch);
}

constexpr std::string_view kHostNameRequest = "ask sysctl/kern.hostname";

void FindHostName(std::string_view request, const std::string& response, PrivateWords& words) {
  if (request == kHostNameRequest) words.host_names.emplace(OrEmpty(ParsePlist(response)).bytes());
}

void RedactResponse(std::string_view request, std::string& response) {
  if (request == kHostNameRequest) {
    response = FormatPlist(ValueTree::Data{kRedactedHost});
  } else if (absl::ConsumePrefix(&request, "ask user/")) {
    response = FormatPlist(RedactedUser(request));
  } else if (request.starts_with("ask arguments/")) {
    response =
        FormatPlist(ValueTree::Data{RedactCommandLine(OrEmpty(ParsePlist(response)).bytes())});
  } else if (request.starts_with("output ") || request.starts_with("errors ")) {
    ReplaceAfter(response, "<key>kern_bootargs</key>", ">", "<string");
    ReplaceAfter(response, "<key>kern_bootargs</key><string>", "<", "");
  }
}

}  // namespace
}  // namespace apple

ProbeSpec AppleProbeSpec() {
  return {.name = "apple",
          .families = {"ane", "gpu"},
          .flags = {{"powermetrics", "PATH",
                     "The powermetrics program to start, or off. By default, the system's copy is "
                     "started if needed, when running as root."}},
          .redaction = {.find_words = apple::FindHostName, .rewrite = apple::RedactResponse},
          .make = apple::MakeAppleProbe};
}

ProbeSpec MacWatchProbeSpec() {
  return {.name = "process", .selectable = false, .make = apple::MakeWatchProbe};
}

}  // namespace accelstat
