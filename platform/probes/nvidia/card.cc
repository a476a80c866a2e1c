#include "platform/probes/nvidia/card.h"

#include <algorithm>
#include <climits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "metrics/merge.h"
#include "platform/os/files.h"
#include "platform/probes/nvidia/nvml_api.h"

namespace accelstat::nvidia {
namespace {

// A window, and the driver's own sampling period at its end.
constexpr double kLoadDelaySeconds = 1.2;

// A minute holds about 300 samples. A process that has 1 % of them is missed one time in twenty.
constexpr double kSamplingSeconds = 60;

// NVML sets all bits of a size that it does not know, as under WSL2.
std::optional<uint64_t> BytesIn(const ValueTree& value) {
  return value.count() <= kMaxMemoryBytes ? value.count() : std::nullopt;
}

}  // namespace

Card::Card(Os& os, DeviceReading names, bool in_wsl)
    : os_(os),
      names_(std::move(names)),
      zero_may_be_stuck_(in_wsl),
      load_reader_(os, names_.bus_id),
      sensor_reader_(os, names_.bus_id) {
  names_.accounting = {.delay_seconds = kLoadDelaySeconds,
                       .sampling_seconds = kSamplingSeconds,
                       .busy_misses_work = in_wsl,
                       .holding_raises_power = true,
                       .awake_noise_ratio = 1};
}

void Card::ListProcesses() {
  listing_ = Ask(os_, nvml::kProcesses, bus_id());
  processes_.reset();
  if (!listing_.ok()) return;
  processes_.emplace();
  bool any_size = false;
  for (const ValueTree& entry : listing_.value.items()) {
    const uint64_t pid = entry["pid"].count().value_or(0);
    if (pid == 0 || pid > INT_MAX) continue;
    // A process that computes and draws is in two lists, each time with all its memory.
    ListedProcess& process = (*processes_)[static_cast<int>(pid)];
    process.bytes = std::max(process.bytes, BytesIn(entry["bytes"]));
    process.mps = process.mps || entry["mps"].count() == 1U;
    any_size = any_size || process.bytes;
  }
  if (!processes_->empty() && !any_size)
    listing_ = Absent("the driver gives no memory per process");
}

void Card::SetWindow(LoadWindow window) {
  window_ = std::move(window);
  window_is_new_ = true;
  for (size_t i = 0; i < kEngines.size(); ++i) {
    if (!window_.ratios[i]) continue;
    // A sum without a known start is never counted twice, however long it was unreadable.
    if (!busy_[i]) busy_[i] = {.since = -absl::InfiniteDuration()};
    AddLoad(*window_.ratios[i], window_, *busy_[i]);
  }
}

Reply Card::Identify(uint64_t epoch) {
  if (identified_in_epoch_ == epoch) return {};
  Reply identity = Ask(os_, nvml::kIdentity, bus_id());
  if (identity.ok()) {
    identified_in_epoch_ = epoch;
    names_.model = absl::StripPrefix(identity.value["name"].text(), "NVIDIA ");
    minor_ = identity.value["minor"].count();
  }
  return identity;
}

void Card::Query(uint64_t epoch) {
  const bool due = why_unread_ || load_reader_.IsDue();
  why_unread_.reset();
  window_is_new_ = false;
  const std::optional<uint64_t> used_before = memory_.value["used"].count();
  memory_ = Ask(os_, nvml::kMemory, bus_id());
  if (memory_.error == nvml::kNotSupported) {
    memory_location_ = Location::kSystem;
    memory_ = Absent("the GPU shares the system's memory, so its use is the sum over processes");
  }
  // The lists take milliseconds and a lock that workloads need. A new context changes the memory.
  if (due || memory_.value["used"].count() != used_before) ListProcesses();
  if (!due) return;

  mig_ = Ask(os_, nvml::kMig, bus_id()).value.count() == nvml::kMigEnabled;
  LoadWindow window = load_reader_.Read(mig_);
  zero_may_be_stuck_ = zero_may_be_stuck_ && !(window.ratios[0] > 0);
  if (zero_may_be_stuck_ && window.ratios[0]) {
    window.ratios = {};
    window.sources.front() =
        Absent("under WSL2 the load can be stuck at 0, and it has not moved yet")
            .ToSource("busy time", "", bus_id());
  }
  SetWindow(std::move(window));
  sensors_ = sensor_reader_.Read(epoch);
}

void Card::Forget(const Reply& why) {
  why_unread_ = why.ToSource("figures", "", bus_id());
  sensors_ = {};
  memory_ = {};
  processes_.reset();
}

void Card::NoteAsleep() {
  Forget(Absent("the GPU is asleep, and reading it would wake it"));
  SetWindow(load_reader_.AssumeIdle());
}

void Card::NoteUnread(const Reply& why) {
  Forget(why);
  SetWindow(load_reader_.Skip());
}

DeviceReading Card::Report(std::vector<Source>& sources) const {
  DeviceReading device = names_;
  Merge(device, sensors_.device);
  device.numbered_last = names_.numbered_last;
  for (size_t i = 0; i < kEngines.size(); ++i) {
    if (!window_.ratios[i]) continue;
    const Basis basis = window_.measured ? Basis::kMeasured : Basis::kSampled;
    device.engines.push_back({{kEngines[i]}, basis, {{.time = os_.Now(), .summed = busy_[i]}}});
  }
  device.activity_ratios = window_.activity_ratios;
  // A container may see only some of the MIG instances.
  device.accounting.busy_misses_work = device.accounting.busy_misses_work || mig_;
  if (window_.seconds > kRingSeconds) {
    device.accounting.busy_misses_work = true;
    device.accounting.uncounted_work =
        absl::StrCat("work from more than ", kRingSeconds, " s before a read");
  }
  if (why_unread_) {
    sources.push_back(*why_unread_);
    return device;
  }

  const bool lost = memory_.error == nvml::kGpuIsLost;
  if (lost || memory_.ok() || window_.ratios[0]) device.unhealthy["lost"] = lost;
  if (memory_.ok()) {
    device.memory = {{.location = Location::kDevice,
                      .used_bytes = BytesIn(memory_.value["used"]),
                      .total_bytes = BytesIn(memory_.value["total"])}};
  }
  // These errors concern the whole GPU, so one line says it all.
  if (lost || memory_.error == nvml::kNotFound) {
    sources.push_back(memory_.ToSource("figures", "", bus_id()));
    return device;
  }
  sources.insert(sources.end(), window_.sources.begin(), window_.sources.end());
  sources.push_back(memory_.ToSource("memory", "NVML", bus_id()));
  sources.push_back(listing_.ToSource("memory per process", "NVML", bus_id()));
  sources.insert(sources.end(), sensors_.sources.begin(), sensors_.sources.end());
  return device;
}

}  // namespace accelstat::nvidia
