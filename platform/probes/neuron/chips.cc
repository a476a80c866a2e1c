#include "platform/probes/neuron/chips.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace accelstat::neuron {
namespace {

// From the Neuron SDK's pages on each architecture.
constexpr Chip kChips[] = {{"Inferentia", "inf1", 4, 8, false},
                           {"Trainium1", "trn1", 2, 32, true},
                           {"Inferentia2", "inf2", 2, 32, true},
                           {"Trainium2", "trn2", 4, 96, true},
                           {"Trainium3", "trn3", 4, 144, true}};

}  // namespace

const Chip* FindChip(std::string_view name) {
  if (name == "trainium") name = "Trainium1";
  for (const Chip& chip : kChips) {
    if (absl::EqualsIgnoreCase(name, chip.name) || name.starts_with(chip.instance_family))
      return &chip;
  }
  return nullptr;
}

// The ids are from the driver's neuron_device.h. Amazon's disks and NICs share the vendor id.
bool IsNeuron(PciId id) {
  constexpr uint16_t kDevices[] = {0x7064, 0x7065, 0x7066, 0x7067, 0x7164,
                                   0x7264, 0x7364, 0x7564, 0x7565};
  return absl::c_any_of(kDevices, [&](uint16_t device) { return id == PciId{0x1d0f, device}; });
}

std::optional<int> Topology::DeviceOf(int core) const {
  if (core >= devices * cores_per_device) return std::nullopt;
  return core / cores_per_device;
}

std::string DeviceKey(int number) { return absl::StrCat("neuron", number); }

}  // namespace accelstat::neuron
