#include "platform/linux/mali/gpu.h"

#include <algorithm>
#include <climits>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "metrics/source.h"

namespace accelstat::mali {

std::optional<DvfsTimes> ParseDvfsTimes(std::string_view text) {
  const std::optional<uint64_t> busy = NumberAfter(text, "busy_time:");
  const std::optional<uint64_t> idle = NumberAfter(text, "idle_time:");
  if (!busy || !idle || std::max(*busy, *idle) > UINT32_MAX) return std::nullopt;
  return DvfsTimes{static_cast<uint32_t>(*busy), static_cast<uint32_t>(*idle)};
}

std::optional<GpuPages> ParseGpuMemory(std::string_view text) {
  std::optional<GpuPages> pages;
  for (std::string_view line : absl::StrSplit(text, '\n', absl::SkipWhitespace())) {
    line = absl::StripAsciiWhitespace(line);
    const std::vector<uint64_t> numbers =
        ParseNumbers(line.substr(std::min(line.find(' '), line.size())));
    if (numbers.empty() || numbers[0] > UINT32_MAX) continue;
    if (line.starts_with("mali") && numbers.size() == 1 && !pages) pages = GpuPages{numbers[0]};
    if (line.starts_with("kctx-") && numbers.size() == 2 && pages && numbers[1] <= INT_MAX) {
      pages->by_process[static_cast<int>(numbers[1])] += numbers[0];
    }
  }
  return pages;
}

void Gpu::Discover() {
  std::vector<std::string> folders;
  for (const char* parent : {"/sys/bus/platform/devices", "/sys/devices/platform/soc"}) {
    if (folders.empty()) folders = OrEmpty(FindBySuffix(os_, parent, files_.device_suffixes));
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
  if (!folder_.empty()) {
    const absl::Duration delay =
        RuntimePm(os_, folder_).AutosuspendDelay().value_or(absl::ZeroDuration());
    // A GPU that never suspends has no awake time to misread.
    wake_seconds_ = delay == absl::InfiniteDuration() ? 0 : absl::ToDoubleSeconds(delay);
  }
  if (const auto& file = files_.max_clock) {
    max_hertz_ = file->parse(OrEmpty(ReadFile(os_, file->path)));
  }
}

absl::StatusOr<double> Gpu::ReadDvfsCounters() {
  const absl::StatusOr<DvfsTimes> times = ReadBoardFile(os_, kDvfsCounters, ParseDvfsTimes);
  if (!times.ok()) return times.status();
  if (!last_times_) load_.Interrupt();
  const DvfsTimes last = std::exchange(last_times_, *times).value_or(*times);
  const double busy = static_cast<uint32_t>(times->busy - last.busy);
  const double idle = static_cast<uint32_t>(times->idle - last.idle);
  return busy > 0 ? busy / (busy + idle) : 0;  // Neither counter advances while the GPU is off.
}

void Gpu::ReadLoad(bool is_off, DeviceReading& device, const BoardSources& sources) {
  absl::Status failure = absl::NotFoundError("the driver has no file that gives the GPU's load");
  for (const auto& [path, parse] : files_.load(folder_)) {
    const bool counters = path == kDvfsCounters;
    const auto ratio = counters ? ReadDvfsCounters() : ReadBoardFile(os_, path, parse);
    KeepWorst(failure, ratio.status());
    if (!ratio.ok()) continue;
    if (!counters) last_times_.reset();
    // A governor keeps its last figure while the GPU is off.
    const Count busy = load_.Add(is_off && !counters ? 0 : *ratio, os_.Now());
    device.engines = {{{"gpu"}, counters ? Basis::kMeasured : Basis::kSampled, {busy}}};
    // A governor's figure covers only its last window, so work between two reads can go unseen.
    device.accounting.busy_misses_work = !counters;
    sources.Add("busy time", absl::OkStatus(), path);
    if (absl::IsDataLoss(failure)) sources.Add("a better load file", failure);
    return;
  }
  load_.Interrupt();
  last_times_.reset();
  sources.Add("busy time", failure, "", files_.if_no_load);
}

void Gpu::ReadClock(DeviceReading& device, const BoardSources& sources) {
  // If the folder was found late, `bus_id_` is still the placeholder.
  std::string source =
      absl::StrCat("/sys/class/devfreq/", folder_.empty() ? bus_id_ : BaseName(folder_));
  Clock clock;
  absl::Status failure = Store(ReadDevfreq(os_, source), clock);
  clock.name = "gpu";
  if (!clock.max_hertz) clock.max_hertz = max_hertz_;
  for (const auto& [path, parse] : files_.clock) {
    const absl::Status status = Store(ReadBoardFile(os_, path, parse), clock.hertz);
    KeepWorst(failure, status);
    if (!status.ok()) continue;
    source = path;
    break;
  }
  if (clock.hertz || clock.max_hertz) device.clocks = {clock};
  sources.Add("clock", clock.hertz ? absl::OkStatus() : failure, source);
}

absl::StatusOr<GpuPages> Gpu::ReadMemory() {
  absl::Status failure;
  for (const std::string& path : files_.memory) {
    absl::StatusOr<GpuPages> pages = ReadBoardFile(os_, path, ParseGpuMemory, kLargeFileBytes);
    if (pages.ok()) return pages;
    KeepWorst(failure, pages.status());
  }
  return failure;
}

bool Gpu::AddClients(ProcessScanner& scanner, const GpuPages& pages, Readings& out) {
  std::vector<int> pids;
  for (const auto& [pid, count] : pages.by_process) pids.push_back(pid);
  const std::shared_ptr<const ScanResult> scan = scanner.Scan(pids);
  for (const FollowedProcess& process : scan->processes) {
    const auto used = pages.by_process.find(process.owner.pid.value_or(0));
    const bool has_memory = used != pages.by_process.end() && !scan->container_pids;
    if (!has_memory && !process.Holds("/dev/mali0")) continue;
    ClientReading& client = holders_.AddClient(process, bus_id_, os_.Now(), out);
    if (has_memory) client.memory = {{"memory", Location::kSystem, used->second * os_.PageBytes()}};
  }
  holders_.AddOwners(*scan, out);
  return scan->status.ok();
}

void Gpu::Read(ProcessScanner& scanner, bool has_service, Readings& out) {
  if (discovery_.Due(os_.Now())) Discover();
  const BoardSources sources{out.sources, present_ ? bus_id_ : ""};
  if (!present_) {
    sources.Add("Mali GPU", absl::NotFoundError("no driver is bound to a Mali GPU"));
    return;
  }
  DeviceReading device{
      .bus_id = bus_id_, .family = "gpu", .vendor = "arm", .model = model_, .driver = driver_};
  std::optional<AwakeTracker::Reading> power;
  if (!folder_.empty()) Store(awake_.Read(os_, {folder_}), power).IgnoreError();
  if (power) device.awake[""] = power->awake;
  device.accounting.wake_seconds = wake_seconds_;

  if (!driver_.starts_with("pan")) {
    ReadLoad(power && !power->powered, device, sources);
    const absl::StatusOr<GpuPages> pages = ReadMemory();
    if (pages.ok()) {
      device.memory = {
          {.location = Location::kSystem, .used_bytes = pages->total * os_.PageBytes()}};
    }
    sources.Add("memory", pages.status(), "gpu_memory");
    sources.Add("time per process", absl::NotFoundError("Arm's kbase driver does not report it"));
    const bool scanned = AddClients(scanner, OrEmpty(pages), out);
    // Without root, only the memory file shows whether the service has the GPU open.
    device.accounting.users_hidden = !scanned || (has_service && !pages.ok());
  }
  ReadClock(device, sources);
  sources.Add("temperature", Store(zones_.Read(os_), device.temperatures_celsius), "thermal zones");
  out.devices.push_back(std::move(device));
}

}  // namespace accelstat::mali
