// Finds NVIDIA GPUs, decides which of them may be queried now, and holds NVML open only meanwhile.
#include <map>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "platform/linux/pci_names.h"
#include "platform/linux/runtime_pm.h"
#include "platform/probe.h"
#include "platform/probes/nvidia/card_clients.h"
#include "platform/probes/nvidia/nvml_api.h"
#include "platform/probes/nvidia/sleep_policy.h"
#include "platform/process/holder_tracker.h"

namespace accelstat::nvidia {
namespace {

constexpr char kDriverFolder[] = "/sys/bus/pci/drivers/nvidia";
constexpr char kNodePrefix[] = "/dev/nvidia";
constexpr char kWslNode[] = "/dev/dxg";

// Open NVML blocks a reset, a change of MIG mode and an unloading of the driver.
constexpr char kReleaseFolder[] = "/run/accelstat";
constexpr char kReleaseFile[] = "release-nvidia";

// Daemons and monitors hold the nodes without running anything. The kernel cuts names to 15 bytes.
constexpr std::string_view kMonitors[] = {"nvidia-persiste", "nvidia-powerd", "nvidia-smi",
                                          "nvidia-device-p", "nv-hostengine", "nv-fabricmanage",
                                          "dcgm-exporter",   "nvtop",         "accelstat"};

// A watched process that uses this share of a CPU may submit work at any moment.
constexpr double kStirringCpus = 0.05;

struct Gpu {
  Gpu(Os& os, DeviceReading names, bool in_wsl) : card(os, std::move(names), in_wsl) {}

  Card card;
  CardClients clients;
  SleepPolicy sleep;
  std::set<std::string> holders;  // Owner keys.
  // The CPU time of the watched holders, at most a second ago.
  double watched_cpu_seconds = 0;
  Instant watched_cpu_time;
  std::optional<Count> awake;  // Only for a GPU that can sleep.
  bool asleep = false;
  bool may_query = true;
};

class NvidiaProbe final : public Probe {
 public:
  explicit NvidiaProbe(ProbeContext context)
      : context_(std::move(context)),
        os_(*context_.os),
        nvml_(os_, context_.options.Flag("nvml")) {}

  Readings Read() override {
    starting_ = false;
    const Reply found = FindGpus();
    Readings out{
        .present = !present_.empty(),
        .sources = {found.ToSource("devices", absl::StrCat(present_.size(), " found"), "")}};
    if (!present_.empty()) {
      QueryGpus();
      Report(out);
    }
    out.starting = starting_;
    out.can_wait = present_.empty() && !out.starting;
    return out;
  }

 private:
  bool IsReleased() {
    // Listing the folder works even if only root may read the file.
    return absl::c_linear_search(OrEmpty(os_.List(kReleaseFolder)), kReleaseFile);
  }

  // Only the driver's own folder is listed, so that a machine without a card pays next to nothing.
  Reply FindGpus() {
    std::set<std::string> bus_ids;
    const absl::StatusOr<std::vector<std::string>> names = os_.List(kDriverFolder);
    // A listing that fails does not show that the known GPUs are gone.
    if (!names.ok() && !absl::IsNotFound(names.status()) && !present_.empty()) {
      return {names.status()};
    }
    for (const std::string& name : OrEmpty(names)) {
      if (absl::c_count(name, ':') == 2) bus_ids.insert(name);
    }
    Reply found;
    if (bus_ids.empty()) {
      in_wsl_ = os_.CheckAccess(kWslNode).ok();
      found = Absent("no GPU is bound to NVIDIA's driver");
      if (in_wsl_ || !context_.options.Flag("nvml").empty()) found = AskForGpus(bus_ids);
    }
    // NVML knows only the GPUs that were there when it was opened.
    if (!present_.empty() && bus_ids != present_) nvml_.Close();
    present_ = std::move(bus_ids);
    for (const std::string& bus_id : present_) {
      if (!gpus_.contains(bus_id)) gpus_.try_emplace(bus_id, os_, Describe(bus_id), in_wsl_);
    }
    return found;
  }

  Reply AskForGpus(std::set<std::string>& bus_ids) {
    Reply reply = IsReleased() ? Release() : nvml_.Open();
    if (reply.ok() && listed_in_epoch_ != nvml_.epoch()) {
      reply = Ask(os_, nvml::kDevices);
      if (reply.ok()) {
        listed_in_epoch_ = nvml_.epoch();
        listed_by_nvml_.clear();
        for (const ValueTree& item : reply.value.items()) listed_by_nvml_.emplace(item.text());
      }
    }
    starting_ = nvml_.IsStarting(reply);
    bus_ids = listed_by_nvml_;
    if (!bus_ids.empty()) return {};
    return reply.ok() ? Absent("NVML lists no GPU") : reply;
  }

  Reply Release() {
    Reply closed = nvml_.Close();
    if (!closed.ok()) {
      closed.status = absl::UnavailableError(
          absl::StrCat("accelstat cannot let go of the driver: ", closed.status.message()));
      return closed;
    }
    return Absent(absl::StrCat("accelstat has let go of the driver, because ", kReleaseFolder, "/",
                               kReleaseFile, " exists"),
                  "Remove that file to resume.");
  }

  DeviceReading Describe(const std::string& bus_id) {
    DeviceReading names{.bus_id = bus_id, .family = "gpu", .vendor = "nvidia", .driver = "nvidia"};
    if (in_wsl_) names.driver = "dxgkrnl";
    // Until NVML gives the name. Without pci.ids, the model is only a pair of numbers.
    for (const PciDevice& device : context_.pci_devices->Get()) {
      if (device.address != bus_id) continue;
      names.model = PciModel(os_, device.id);
      if (names.model.starts_with("10de:")) names.model.insert(0, "NVIDIA GPU ");
    }
    // Release 0.1.0 listed only the cards that have a render node.
    names.numbered_last = absl::c_none_of(
        context_.drm_devices->Get().devices,
        [&](const auto& drm) { return drm.bus_id == bus_id && !drm.WorkNode().empty(); });
    return names;
  }

  // Until NVML has told a GPU's number, any node that is not another GPU's may be its own.
  bool IsNodeOf(const Card& card, std::string_view node) const {
    if (in_wsl_) return node == kWslNode;
    if (!absl::ConsumePrefix(&node, kNodePrefix)) return false;
    const std::optional<uint64_t> number = ParseInteger(node);
    if (!number || card.minor_number()) return number && number == card.minor_number();
    return absl::c_none_of(present_, [&](const std::string& bus_id) {
      return gpus_.at(bus_id).card.minor_number() == number;
    });
  }

  // Returns whether the holders give a sign of new work.
  bool UpdateHolders(const ScanResult& scan, Gpu& gpu) {
    const std::set<std::string> before = std::exchange(gpu.holders, {});
    bool any_new = false;
    double cpu_seconds = 0;
    for (const FollowedProcess& process : scan.processes) {
      const OwnerReading& owner = process.owner;
      if (absl::c_linear_search(kMonitors, owner.labels.process) ||
          absl::c_none_of(process.descriptors,
                          [&](const Descriptor& open) { return IsNodeOf(gpu.card, open.node); })) {
        continue;
      }
      gpu.holders.insert(owner.key);
      any_new = any_new || !before.contains(owner.key);
      if (!owner.watched || !owner.cpu) continue;
      for (const Count& count : {owner.cpu->user, owner.cpu->system}) {
        cpu_seconds += static_cast<double>(count.raw) * count.rule.unit;
      }
    }
    const double elapsed = absl::ToDoubleSeconds(os_.Now() - gpu.watched_cpu_time);
    if (elapsed < 1) return any_new;
    gpu.watched_cpu_time = os_.Now();
    const double used = cpu_seconds - std::exchange(gpu.watched_cpu_seconds, cpu_seconds);
    return any_new || used > kStirringCpus * elapsed;
  }

  void UpdateSleep(bool stirred, Gpu& gpu) {
    const RuntimePm power(os_, "/sys/bus/pci/devices/" + gpu.card.bus_id());
    const std::string state = power.IsForcedOn() ? "" : OrEmpty(power.State());
    gpu.awake.reset();
    gpu.asleep = state == "suspended" || state == "suspending";
    gpu.may_query = true;
    if (state.empty() || state == "unsupported") return;
    Store(power.AwakeTime(), gpu.awake).IgnoreError();
    if (gpu.asleep) gpu.sleep.NoteAsleep();
    gpu.may_query = !gpu.asleep && gpu.sleep.MayQuery(os_.Now(), stirred);
  }

  void QueryGpus() {
    const bool released = IsReleased();
    const std::shared_ptr<const ScanResult> scan = context_.scanner->Scan();
    bool wanted = false;
    for (const std::string& bus_id : present_) {
      Gpu& gpu = gpus_.at(bus_id);
      UpdateSleep(UpdateHolders(*scan, gpu), gpu);
      wanted = wanted || gpu.may_query;
    }
    const Reply opened = released ? Release() : wanted ? nvml_.Open() : nvml_.Close();
    for (const std::string& bus_id : present_) {
      Gpu& gpu = gpus_.at(bus_id);
      if (gpu.asleep) {
        gpu.card.NoteAsleep();
      } else if (!gpu.may_query && !released) {
        gpu.card.NoteUnread(
            Absent("the GPU was idle, and is left alone so that it can fall asleep"));
      } else if (!opened.ok()) {
        starting_ = starting_ || nvml_.IsStarting(opened);
        gpu.card.NoteUnread(opened);
      } else if (const Reply known = gpu.card.Identify(nvml_.epoch()); nvml_.IsStarting(known)) {
        starting_ = true;
        gpu.card.NoteUnread(known);
      } else {
        gpu.card.Query(nvml_.epoch());
      }
      // A library that is missing or refuses the driver keeps no GPU awake, so a rest would only
      // hide that cause.
      const bool harmless = opened.unsupported() || absl::IsNotFound(opened.status) ||
                            opened.error == nvml::kVersionMismatch;
      const bool worked =
          absl::c_any_of(gpu.card.window().ratios, [](auto ratio) { return ratio > 0; });
      if (worked || (gpu.may_query && harmless)) {
        gpu.sleep.NoteWork(os_.Now());
      }
    }
  }

  // Depending on the driver, NVML gives the host's pids or those of our own namespace.
  bool HasForeignPids(const ScanResult& scan) {
    const absl::StatusOr<std::string> own = os_.ReadLink("/proc/self/ns/pid");
    return in_wsl_ || scan.container_pids || (own.ok() && *own != kHostPidNamespace);
  }

  void Report(Readings& out) {
    std::set<int> listed;
    for (const std::string& bus_id : present_) {
      if (const auto& processes = gpus_.at(bus_id).card.processes()) {
        for (const auto& [pid, process] : *processes) listed.insert(pid);
      }
    }
    const std::shared_ptr<const ScanResult> scan =
        context_.scanner->Scan({listed.begin(), listed.end()});
    const ProcessView view{*scan, HasForeignPids(*scan), std::move(listed)};
    out.sources.push_back(DiagnoseScan(*scan));
    if (scan->container_names) out.sources.push_back(*scan->container_names);
    for (const std::string& bus_id : present_) {
      Gpu& gpu = gpus_.at(bus_id);
      DeviceReading& device = out.devices.emplace_back(gpu.card.Report(out.sources));
      if (gpu.awake) device.awake[""] = *gpu.awake;
      device.accounting.users_hidden = !scan->status.ok();
      gpu.clients.AddReadings(gpu.card, view, gpu.holders, os_.Now(), out);
    }
    for (const ClientReading& client : out.clients) holders_.Track(client.owner);
    holders_.AddOwners(*scan, out);
  }

  const ProbeContext context_;
  Os& os_;
  Connection nvml_;
  bool in_wsl_ = false;
  bool starting_ = false;
  std::set<std::string> present_;  // Bus ids.
  std::set<std::string> listed_by_nvml_;
  uint64_t listed_in_epoch_ = 0;
  // By bus id. A GPU that vanishes stays here, so that its sums carry on if it returns.
  std::map<std::string, Gpu> gpus_;
  HolderTracker holders_;
};

}  // namespace
}  // namespace accelstat::nvidia

namespace accelstat {

ProbeSpec NvidiaProbeSpec() {
  return {
      .name = "nvidia",
      .families = {"gpu"},
      .device_nodes = {nvidia::kNodePrefix, nvidia::kWslNode},
      .flags = {{.name = "nvml",
                 .value = "PATH",
                 .help = "NVIDIA's NVML library. If given, it is loaded even if no card is found.",
                 .loads_code = true}},
      .make = MakeOnLinux<nvidia::NvidiaProbe>};
}

}  // namespace accelstat
