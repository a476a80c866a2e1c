#include "platform/probes/mediatek/mali.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "platform/os/files.h"

namespace accelstat::mediatek {
namespace {

using FrequencyParser = std::optional<double> (*)(std::string_view);
constexpr std::pair<const char*, FrequencyParser> kFrequencyFiles[] = {
    {"/sys/kernel/ged/hal/current_freqency", ParseGedFrequency},  // So spelt.
    {"/sys/kernel/debug/ged/hal/current_freqency", ParseGedFrequency},
    {"/proc/gpufreqv2/gpufreq_status", ParseGpufreqStatus}};

}  // namespace

void Mali::Find() {
  std::vector<std::string> folders;
  for (const char* parent : {"/sys/bus/platform/devices", "/sys/devices/platform/soc"}) {
    if (folders.empty()) folders = OrEmpty(FindEnding(os_, parent, {".mali", ".gpu"}));
  }
  folder_.clear();
  for (const std::string& folder : folders) {
    const absl::StatusOr<std::string> driver = os_.ReadLink(folder + "/driver");
    if (!folder_.empty() || absl::IsNotFound(driver.status())) continue;
    folder_ = folder;
    driver_ = BaseName(OrEmpty(driver));
  }
  present_ = !folder_.empty() || !absl::IsNotFound(os_.CheckAccess("/dev/mali0"));
  if (!present_) return;
  if (bus_id_.empty()) bus_id_ = folder_.empty() ? "mali" : BaseName(folder_);
  if (driver_.empty()) driver_ = "mali";
  top_hertz_ = ParseTopOperatingPoint(OrEmpty(ReadFile(os_, "/proc/gpufreq/gpufreq_opp_dump")));
  zones_.Find(os_);
}

// Returns where it came from.
absl::StatusOr<std::string> Mali::ReadClock(DeviceReading& device) {
  // The id stays as it was, even if the folder was found only later.
  const std::string devfreq =
      absl::StrCat("/sys/class/devfreq/", folder_.empty() ? bus_id_ : BaseName(folder_));
  const absl::StatusOr<Clock> set = ReadDevfreq(os_, devfreq);
  Clock clock = OrEmpty(set);
  clock.name = "gpu";
  if (!clock.max_hertz) clock.max_hertz = top_hertz_;
  absl::Status failure = set.status();
  std::string source = devfreq;
  // Where GED is, it sets the clock past devfreq.
  for (const auto& [path, parse] : kFrequencyFiles) {
    const absl::Status status = Store(ReadAs(os_, path, parse), clock.hertz);
    KeepWorst(failure, status);
    if (!status.ok()) continue;
    source = path;
    break;
  }
  if (clock.hertz || clock.max_hertz) device.clocks = {clock};
  if (!clock.hertz) return failure;
  return source;
}

absl::StatusOr<GpuPages> Mali::ReadMemory() {
  absl::Status failure;
  for (const char* path : {"/proc/mtk_mali/gpu_memory", "/sys/kernel/debug/mali0/gpu_memory"}) {
    absl::StatusOr<GpuPages> pages = ReadAs(os_, path, ParseGpuMemory, kLargeFileBytes);
    if (pages.ok()) return pages;
    KeepWorst(failure, pages.status());
  }
  return failure;
}

// A process is reported until it exits, so that its move to the CPU shows.
void Mali::AddClients(ProcessScanner& scan, const GpuPages& pages, const std::string& bus_id,
                      Readings& out) {
  std::vector<int> named;
  for (const auto& [pid, count] : pages.by_process) named.push_back(pid);
  const std::shared_ptr<const ScanResult> found = scan.Scan(named);
  const std::set<std::string> before = std::exchange(owners_, {});
  for (const FollowedProcess& process : found->processes) {
    const OwnerReading& owner = process.owner;
    ClientReading client{.bus_id = bus_id, .id = owner.key, .owner = owner.key, .time = os_.Now()};
    const auto held = pages.by_process.find(owner.pid.value_or(0));
    if (held != pages.by_process.end() && !found->container_pids) {
      client.memory = {{"memory", Location::kSystem, held->second * os_.PageBytes()}};
    }
    const bool attached = !client.memory.empty() || process.Holds("/dev/mali0");
    if (attached) out.clients.push_back(std::move(client));
    if (!attached && !before.contains(owner.key)) continue;
    owners_.insert(owner.key);
    out.owners.push_back(owner);
  }
}

void Mali::Read(ProcessScanner& scan, Readings& out) {
  if (finding_.Due(os_.Now())) Find();
  if (!present_) {
    out.sources.push_back(
        DiagnoseOnBoard("Mali GPU", absl::NotFoundError("no driver is bound to one"), "", "", ""));
    return;
  }
  DeviceReading device{
      .bus_id = bus_id_, .family = "gpu", .vendor = "arm", .model = model_, .driver = driver_};
  const auto note = [&](const char* name, const absl::Status& status, std::string_view gives) {
    out.sources.push_back(DiagnoseOnBoard(name, status, gives, "", bus_id_));
  };
  std::optional<Residency::Reading> power;
  if (!folder_.empty()) Store(residency_.Read(os_, {folder_}), power).IgnoreError();
  if (power) device.awake[""] = power->awake;

  if (!driver_.starts_with("pan")) {
    load_.Read(os_, folder_, power && power->slept_through, device, out.sources);
    const absl::StatusOr<GpuPages> pages = ReadMemory();
    if (pages.ok()) {
      device.memory = {
          {.location = Location::kSystem, .used_bytes = pages->total * os_.PageBytes()}};
    }
    note("memory", pages.status(), "gpu_memory");
    note("time per process", absl::NotFoundError("Arm's own driver does not give it"), "");
    AddClients(scan, OrEmpty(pages), bus_id_, out);
  }
  const absl::StatusOr<std::string> clock = ReadClock(device);
  note("clock", clock.status(), OrEmpty(clock));
  note("temperature", Store(zones_.Read(os_), device.temperatures_celsius), "thermal zones");
  out.devices.push_back(std::move(device));
}

}  // namespace accelstat::mediatek
