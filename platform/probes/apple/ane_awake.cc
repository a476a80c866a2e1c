#include "platform/probes/apple/ane_awake.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "platform/os/files.h"
#include "platform/probes/apple/channels.h"
#include "platform/probes/apple/macos/queries.h"

namespace accelstat::apple {
namespace {

using Parts = std::map<std::string, Count>;

// Adds the time in the state `on` of the channels of that name, each under `part` or else its own
// name. Without `on`, all states but the first count.
void AddParts(Os& os, const absl::StatusOr<ValueTree>& sample, std::string_view name,
              std::string_view on, Parts& parts, std::string_view part = "") {
  if (!sample.ok()) return;
  for (const ValueTree& channel : (*sample)["channels"].items()) {
    if (!IsNamed(channel["name"].text(), name) || !(on.empty() || HasState(channel, on))) continue;
    Count count = TimeInStates(channel, os.Now(), [&](size_t index, std::string_view state) {
      return on.empty() ? index > 0 : state == on;
    });
    if (count.clock_ticks == 0U) continue;
    count.id = channel["name"].text();
    std::string key = absl::AsciiStrToLower(part.empty() ? count.id : part);
    if (parts.contains(key)) absl::StrAppend(&key, "_", parts.size());
    parts[key] = count;
  }
}

Parts ReadClusters(Os& os) {
  Parts parts;
  AddParts(os, SampleFirst(os, {"SoC Stats/Cluster Power States"}), "ANE#", "ACT", parts);
  return parts;
}

Parts ReadFirmware(Os& os) {
  Parts parts;
  for (const std::string group : {"ANE", "ANE1"}) {
    AddParts(os, SampleFirst(os, {group + "/IOP State"}), "status", "Running", parts, group);
  }
  return parts;
}

Parts ReadBandwidthFloor(Os& os) {
  Parts parts;
  AddParts(os, SamplePmp(os, "DCS Floor"), "ANE#-DCS-BW", "", parts);
  return parts;
}

// The firmware's state comes before the floor, because work that needs little bandwidth may not
// raise that, and awake time must not be below busy time.
constexpr std::pair<Parts (*)(Os&), std::string_view> kAneSignals[] = {
    {ReadClusters, "IOReport: the power state of its cluster"},
    {ReadFirmware, "IOReport: its firmware runs, as it does for some seconds after the last job"},
    {ReadBandwidthFloor, "IOReport: it asks for memory bandwidth, which light work may not"}};

}  // namespace

bool AneAwake::ReadPowerState(Os& os, DeviceReading& device) {
  std::optional<bool> on;
  const ValueTree engines =
      OrEmpty(os.Query({mac_topic::kServices, kAneClass, {"IOPowerManagement"}}));
  for (const ValueTree& engine : engines.items()) {
    const std::optional<uint64_t> state = engine["IOPowerManagement"]["CurrentPowerState"].count();
    if (state) on = on.value_or(false) || *state > 0;
  }
  if (on) device.awake[""] = powered_.Add(*on ? 1 : 0, os.Now());
  return on.has_value();
}

absl::StatusOr<std::string_view> AneAwake::Read(Os& os, DeviceReading& device) {
  for (const auto& [read, meaning] : kAneSignals) {
    Parts parts = read(os);
    if (parts.empty()) continue;
    // A chip may list an engine that it never uses, so engines are not averaged.
    device.awake = parts.size() == 1 ? Parts{{"", parts.begin()->second}} : std::move(parts);
    powered_.Interrupt();
    return meaning;
  }
  if (ReadPowerState(os, device)) return "the driver's power state at each sample";
  powered_.Interrupt();
  return absl::NotFoundError("neither IOReport nor the driver gives its power state");
}

}  // namespace accelstat::apple
