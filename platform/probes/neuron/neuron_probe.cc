// Reads AWS Inferentia and Trainium chips, from neuron-monitor and from the driver's sysfs.

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "platform/linux/proc_files.h"
#include "platform/os/files.h"
#include "platform/probe.h"
#include "platform/probes/neuron/applications.h"
#include "platform/probes/neuron/missed_work.h"
#include "platform/probes/neuron/monitor.h"
#include "platform/probes/neuron/sysfs.h"

namespace accelstat {
namespace neuron {
namespace {

constexpr char kToolsFolder[] = "/opt/aws/neuron/bin";
constexpr char kInstallMonitor[] =
    "Install aws-neuronx-tools, or give the path: --neuron_monitor=PATH";

// Corrects the guess from sysfs with the monitor's description, on which core numbers depend.
Topology TopologyOf(Topology topology, const MonitorTotals& totals) {
  const Hardware hardware = totals.hardware.value_or(Hardware());
  const bool tools_1x = std::any_of(totals.applications.begin(), totals.applications.end(),
                                    [](const auto& app) { return app.second.identity.index; });
  if (topology.model.empty()) topology.model = hardware.device_type;
  const Chip* chip = FindChip(topology.model);
  if (topology.model.empty()) chip = FindChip(tools_1x ? "inf1" : totals.instance_type);
  if (chip != nullptr) {
    topology.model = chip->name;
    topology.memory_bytes = chip->MemoryBytes();
    if (topology.cores_per_device == 0) topology.cores_per_device = chip->logical_cores;
  }
  if (hardware.memory_bytes > 0U) topology.memory_bytes = hardware.memory_bytes;
  if (totals.hardware) {
    topology.devices = hardware.devices;
    topology.cores_per_device = hardware.cores_per_device;
  } else if (topology.devices == 0 && topology.cores_per_device > 0) {
    if (!totals.ecc.empty()) topology.devices = totals.ecc.rbegin()->first + 1;
    if (!totals.busy_seconds.empty()) {
      const int needed = totals.busy_seconds.rbegin()->first / topology.cores_per_device + 1;
      topology.devices = std::clamp(needed, topology.devices, kMaxDevices);
    }
  }
  return topology;
}

bool CoresFit(const MonitorLine& line, const Topology& topology) {
  for (const Application& app : line.applications) {
    if (!app.counters || app.counters->cores.empty()) continue;
    if (!topology.DeviceOf(app.counters->cores.back().first)) return false;
  }
  return true;
}

// An idle machine's line lists no cores, so the cores come from the topology. `epoch` changes
// whenever sysfs has given the busy time instead of the monitor.
void AddCores(const MonitorTotals& totals, const Topology& topology, uint64_t epoch, Instant now,
              std::map<int, DeviceReading>& devices) {
  const bool complete = totals.ApplicationsWithCounters() == totals.line->applications.size();
  const bool has_load = totals.HasLoad();
  const auto count = [&](const Summed& sum) {
    Count counted = ToCount(sum, now);
    counted.epoch = epoch;  // A late line covers time that sysfs has already given.
    return std::vector{counted};
  };
  const Summed zero{.rate = totals.has_rates ? std::optional(0.0) : std::nullopt, .since = now};
  // Every monitor that names the type of its devices also counts FLOPs.
  const bool idle_flops =
      totals.busy_seconds.empty() && totals.hardware && !totals.hardware->device_type.empty();
  for (int core = 0; core < topology.devices * topology.cores_per_device; ++core) {
    DeviceReading& device = devices[core / topology.cores_per_device];
    device.clients_incomplete = !complete;
    if (!has_load) continue;
    EngineReading& engine = device.engines.emplace_back(EngineReading{
        {kEngineClass, core},
        complete ? Basis::kSampled : Basis::kClients,
        count(totals.busy_seconds.contains(core) ? totals.busy_seconds.at(core) : zero)});
    if (totals.flops.contains(core)) {
      engine.flops = count(totals.flops.at(core));
    } else if (idle_flops) {
      engine.flops = count(zero);
    }
  }
}

// The assembler sums the clients' memory, but cannot know that a device without clients uses 0.
void AddUnusedMemory(const MonitorLine& line, const std::vector<ClientReading>& clients,
                     std::map<int, DeviceReading>& devices) {
  // `unplaced` ends above 0 if an application does not say which device its memory is on.
  uint64_t unplaced = 0;
  bool complete = !line.CannotOpenDevices();
  for (const Application& app : line.applications) {
    complete = complete && app.memory && app.memory->device_bytes;
    if (app.memory) unplaced += app.memory->device_bytes.value_or(0);
  }
  for (const ClientReading& client : clients)
    unplaced -= BytesByLocation(client.memory)[Location::kDevice];
  complete = complete && unplaced == 0;
  for (auto& [number, device] : devices) {
    const std::string key = DeviceKey(number);
    const bool used = std::any_of(clients.begin(), clients.end(), [&](const ClientReading& client) {
      return client.bus_id == key && !client.closed;
    });
    if (!complete) device.clients_incomplete = true;
    if (complete && !used && device.memory.empty())
      device.memory = {{Location::kDevice, Basis::kClients, 0}};
  }
}

double BusySeconds(const DeviceReading& device, int core) {
  double seconds = 0;
  for (const EngineReading& engine : device.engines) {
    if (engine.id.core != core) continue;
    for (const Count& count : engine.busy) {
      seconds +=
          count.summed ? count.summed->total : static_cast<double>(count.raw) * count.rule.unit;
    }
  }
  return seconds;
}

// Says why the processes that hold a device have no figures of their own.
void ExplainHolders(bool has_monitor, Readings& out) {
  std::set<std::string> held;
  for (const ClientReading& client : out.clients) held.insert(client.bus_id);
  for (const std::string& device : held) {
    for (const char* name : {"time per process", "memory per process"}) {
      out.sources.push_back(
          {.name = name,
           .state = SourceState::kAbsent,
           .detail = absl::StrCat("only neuron-monitor reports this, and it ",
                                  has_monitor ? "is not reporting" : "was not found"),
           .cure = has_monitor ? "See accelstat doctor." : kInstallMonitor,
           .device = device});
    }
  }
}

class NeuronProbe final : public Probe {
 public:
  NeuronProbe(const ProbeContext& context, NeuronOptions options)
      : os_(context.os),
        scanner_(context.scanner),
        pci_devices_(context.pci_devices),
        options_(std::move(options)),
        interval_(context.options.interval) {}

  Readings Read() override {
    const absl::Status driver = sysfs_.Find(*os_);
    if (absl::IsNotFound(driver) && pci_check_.Due(os_->Now())) {
      const std::vector<PciDevice> bus = pci_devices_->Get();
      chips_on_bus_ = std::count_if(bus.begin(), bus.end(),
                                    [](const PciDevice& device) { return IsNeuron(device.id); });
    }
    const bool expected =
        !absl::IsNotFound(driver) || !options_.monitor.empty() || !options_.daemons.empty();
    Readings out{.present = expected || chips_on_bus_ > 0, .sources = {DiagnoseDriver(driver)}};
    if (expected && !monitor_) StartMonitor();
    if (!expected && !monitor_) {
      out.failed = out.present;
      return out;
    }

    const MonitorView view = monitor_ ? monitor_->View() : MonitorView();
    const Topology topology = TopologyOf(sysfs_.GuessTopology(), view.totals);
    AddMonitorSources(view, out);
    std::map<int, DeviceReading> devices;
    const bool from_sysfs = view.fresh ? !view.totals.HasLoad() : !view.starting;
    const RunCounts runs =
        sysfs_.Read(*os_, topology.cores_per_device, from_sysfs, devices, out.sources);
    if (std::any_of(devices.begin(), devices.end(),
                    [](const auto& entry) { return !entry.second.engines.empty(); })) {
      ++monitor_epoch_;
    }
    if (view.fresh) {
      AddMonitorFigures(view, topology, devices, out);
    } else if (!view.starting) {
      applications_.AddHolders(*os_, *Scan({}, out), out);
      ExplainHolders(monitor_ != nullptr, out);
    }
    const bool monitor_failed = view.fresh ? view.totals.line->CannotOpenDevices() : !view.starting;
    out.failed = monitor_ ? monitor_failed : !driver.ok();
    for (auto& [number, device] : devices) {
      device.bus_id = DeviceKey(number);
      device.number = number;
      device.family = device.driver = "neuron";
      device.vendor = "aws";
      device.model = topology.model;
      if (device.memory.empty()) device.memory = {{.location = Location::kDevice}};
      device.memory.front().total_bytes = topology.memory_bytes;
      device.accounting = AccountingOf(device, view, from_sysfs, runs, out.clients);
      out.devices.push_back(std::move(device));
    }
    return out;
  }

 private:
  Accounting AccountingOf(const DeviceReading& device, const MonitorView& view, bool from_sysfs,
                          const RunCounts& runs, const std::vector<ClientReading>& clients) {
    // A monitor that cannot open the devices lists no applications.
    Accounting accounting{.users_hidden = view.fresh && view.totals.line->CannotOpenDevices()};
    if (device.engines.empty()) return accounting;
    // The period is a whole number of seconds, apart from jitter.
    if (!from_sysfs) accounting.delay_seconds = std::round(absl::ToDoubleSeconds(view.period));

    const int number = device.number.value_or(0);
    const Instant now = os_->Now();
    const auto left_without_work = [&](const ClientReading& client) {
      return client.bus_id == device.bus_id && client.closed && !client.engines;
    };
    if (runs.contains(number)) {
      for (const auto& [core, count] : runs.at(number)) {
        missed_work_.Compare(number, core, count, BusySeconds(device, core),
                             absl::Seconds(accounting.delay_seconds), now);
      }
    } else if (std::any_of(clients.begin(), clients.end(), left_without_work)) {
      missed_work_.Record(number, now);
    }
    // The monitor may also have missed the application that did the work.
    accounting.busy_misses_work = missed_work_.IsRecent(number, now);
    if (accounting.busy_misses_work && view.fresh) accounting.users_hidden = true;
    return accounting;
  }

  Source DiagnoseDriver(const absl::Status& status) const {
    if (!absl::IsNotFound(status)) return Diagnose("driver", status, {"sysfs"});
    if (chips_on_bus_ == 0)
      return Diagnose("driver", absl::NotFoundError("no Neuron device in /sys"), {});
    return {.name = "driver",
            .state = SourceState::kFailing,
            .detail = absl::StrCat("hardware present, driver missing: ", chips_on_bus_,
                                   " Neuron devices on the PCI bus have no driver"),
            .cure = "Install aws-neuronx-dkms, and then load the driver: sudo modprobe neuron"};
  }

  void StartMonitor() {
    std::optional<std::string> program = options_.monitor;
    if (program->empty()) {
      if (!monitor_search_.Due(os_->Now())) return;
      program = os_->FindProgram(kToolsFolder, "neuron-monitor");
    }
    if (program) monitor_ = std::make_unique<Monitor>(os_, *program, options_, interval_);
  }

  void AddMonitorSources(const MonitorView& view, Readings& out) const {
    out.sources.insert(out.sources.end(), view.sources.begin(), view.sources.end());
    out.starting = view.starting;
    if (monitor_) {
      out.lost_events = view.bad_lines;
      return;
    }
    out.sources.push_back(
        {.name = "neuron-monitor",
         .state = SourceState::kAbsent,
         .detail = absl::StrCat(
             "neuron-monitor is neither in ", kToolsFolder,
             " nor on the PATH, so there are no applications, models or latencies",
             os_->IsRoot() ? ". As root, accelstat ignores a program that others can write to"
                           : ""),
         .cure = kInstallMonitor});
  }

  std::shared_ptr<const ScanResult> Scan(const std::vector<int>& pids, Readings& out) {
    std::shared_ptr<const ScanResult> scan = scanner_->Scan(pids);
    // The monitor lists every application, so the scan matters only if it cannot see the host.
    if (!monitor_ || scan->container_pids) out.sources.push_back(DiagnoseScan(*scan));
    return scan;
  }

  void AddMonitorFigures(const MonitorView& view, const Topology& topology,
                         std::map<int, DeviceReading>& devices, Readings& out) {
    const MonitorTotals& totals = view.totals;
    std::vector<int> pids;
    pids.reserve(totals.line->applications.size());
    for (const Application& app : totals.line->applications) pids.push_back(app.pid);
    const std::shared_ptr<const ScanResult> scan = Scan(pids, out);
    const Instant now = os_->Now();
    const size_t in_sysfs = devices.size();

    const int cpus = totals.cpus > 0 ? totals.cpus : CountCpus();
    for (const int device :
         applications_.AddReadings(*os_, view, topology, *scan, cpus, now, out)) {
      missed_work_.Record(device, now);
    }
    AddCores(totals, topology, monitor_epoch_, now, devices);
    AddUnusedMemory(*totals.line, out.clients, devices);
    for (const auto& [number, counts] : totals.ecc) {
      for (const auto& [type, sum] : counts) {
        // Once sysfs has given a count, the monitor's would repeat it.
        const std::pair key(number, type);
        if (!devices.contains(number) || ecc_in_sysfs_.contains(key)) continue;
        if (!devices[number].hardware_errors.emplace(type, ToCount(sum, now)).second)
          ecc_in_sysfs_.insert(key);
      }
    }
    out.foreign = view.script_metrics;

    if (!CoresFit(*totals.line, topology) || topology.devices == 0 ||
        (in_sysfs > 0 && static_cast<int>(in_sysfs) != topology.devices)) {
      out.sources.push_back({.name = "core numbers",
                             .state = SourceState::kFailing,
                             .detail = "neuron-monitor's core numbers do not fit the known devices",
                             .cure = "In a container, give the monitor all of /dev/neuron*."});
    }
  }

  int CountCpus() {
    if (!cpus_)
      cpus_ = OrEmpty(ReadAndParse(*os_, "/proc/stat", ParseProcStat, kLargeFileBytes)).size();
    return *cpus_;
  }

  const std::shared_ptr<Os> os_;
  const std::shared_ptr<ProcessScanner> scanner_;
  const std::shared_ptr<SharedPciDevices> pci_devices_;
  const NeuronOptions options_;
  const absl::Duration interval_;
  RateLimiter pci_check_{absl::Minutes(5)};
  RateLimiter monitor_search_{absl::Seconds(10)};
  int64_t chips_on_bus_ = 0;
  uint64_t monitor_epoch_ = 0;
  std::optional<int> cpus_;
  std::set<std::pair<int, std::string>> ecc_in_sysfs_;
  Sysfs sysfs_;
  MissedWork missed_work_;
  Applications applications_{scanner_->files()};
  std::unique_ptr<Monitor> monitor_;
};

std::unique_ptr<Probe> MakeNeuronProbe(const ProbeContext& context) {
  const ProbeOptions& chosen = context.options;
  NeuronOptions options{
      .monitor = chosen.Flag("neuron_monitor"),
      .daemons = absl::StrSplit(chosen.Flag("neuron_rtd"), ',', absl::SkipWhitespace()),
      .script_metrics = !chosen.Flag("neuron_compat").empty(),
      .script_applications = chosen.with_processes};
  // A monitor that the user names is started on any operating system.
  if (context.os->IsMac() && options.monitor.empty()) return nullptr;
  return std::make_unique<NeuronProbe>(context, std::move(options));
}

// Finds EC2 instance ids, such as i-0123456789abcdef0, in the monitor's output.
void FindInstanceIds(std::string_view request, const std::string& text, PrivateWords& words) {
  if (!request.starts_with("output")) return;
  for (size_t at = 0; (at = text.find("\"i-", at)) != std::string::npos;) {
    const size_t end = text.find_first_not_of("0123456789abcdef", ++at + 2);
    if (end != std::string::npos && end - at >= 10)
      words.identifiers.insert(text.substr(at, end - at));
  }
}

}  // namespace
}  // namespace neuron

ProbeSpec NeuronProbeSpec() {
  return {
      .name = "neuron",
      .families = {"neuron"},
      .device_nodes = {"/dev/neuron"},
      .flags = {{"neuron_monitor", "PATH",
                 "The neuron-monitor program to start, if it is not found automatically. Give - to "
                 "read its output from standard input."},
                {.name = "neuron_rtd",
                 .value = "LIST",
                 .help = "The addresses of Neuron Runtime 1.x daemons.",
                 .top_operand = "NEURON_DAEMON_ADDRESS",
                 .top_operand_example = "unix:/run/neuron.sock"},
                {.name = "neuron_compat",
                 .value = "",
                 .help = "Add the metrics of AWS's Prometheus script for Neuron.",
                 .selects_source = false}},
      .redaction = {.secret_fields = {"instance_id", "instance_name", "subnet_id", "ami_id",
                                      "ultraserver_id", "hostname", "serial_number", "serial"},
                    .name_fields = {"name", "neuron_runtime_tag", "error", "pod_name", "address"},
                    .find_words = neuron::FindInstanceIds},
      .make = neuron::MakeNeuronProbe};
}

}  // namespace accelstat
