#include "platform/linux/pci_names.h"

#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "platform/os/files.h"

namespace accelstat {
namespace {

constexpr uint16_t kIntel = 0x8086;

struct PciName {
  std::string_view ids;
  std::string_view name;
};

// For containers, which have no pci.ids, and for distributions whose copy is older than the chip.
constexpr PciName kIntelGpus[] = {
    {"7d55", "Meteor Lake Arc"},
    {"7d40 7d45 7d60 7dd5", "Meteor Lake Graphics"},
    {"7d41 7d51 7d67 7dd1", "Arrow Lake Graphics"},
    {"64a0", "Arc 130V/140V"},
    {"b080 b081 b082 b083 b084 b085 b086 b087 b08f b090 b0a0 b0b0", "Panther Lake Graphics"},
    {"56a0", "Arc A770"},
    {"56a1", "Arc A750"},
    {"56a2", "Arc A580"},
    {"56a5", "Arc A380"},
    {"56a6", "Arc A310"},
    {"56c0", "Data Center GPU Flex 170"},
    {"56c1", "Data Center GPU Flex 140"},
    {"0bd5", "Data Center GPU Max 1550"},
    {"0bda", "Data Center GPU Max 1100"},
    {"e20b", "Arc B580"},
    {"e20c", "Arc B570"},
    {"e211", "Arc Pro B60"},
    {"e212", "Arc Pro B50"},
    {"e223", "Arc Pro B70"}};

// From Linux's ivpu_drv.h. These override pci.ids, which gives Meteor Lake's NPU the name of later
// processors.
constexpr PciName kIntelNpus[] = {{"7d1d", "Meteor Lake NPU"},  {"ad1d", "Arrow Lake NPU"},
                                  {"643e", "Lunar Lake NPU"},   {"b03e", "Panther Lake NPU"},
                                  {"fd3e", "Wildcat Lake NPU"}, {"d71d", "Nova Lake NPU"}};

std::optional<std::string> FindIntelModel(std::span<const PciName> models, PciId id) {
  const std::string hex = absl::StrFormat("%04x", id.device);
  for (const PciName& model : models) {
    if (id.vendor == kIntel && model.ids.find(hex) != std::string_view::npos) {
      return std::string(model.name);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> FindInPciIds(std::string_view pci_ids, PciId id) {
  constexpr size_t kMaxNameBytes = 255;
  const std::string vendor = absl::StrFormat("%04x ", id.vendor);
  const std::string device = absl::StrFormat("\t%04x ", id.device);
  bool in_vendor = false;
  for (std::string_view line : absl::StrSplit(pci_ids, '\n', absl::SkipWhitespace())) {
    if (line.starts_with('#')) continue;
    if (!line.starts_with('\t')) {
      in_vendor = line.starts_with(vendor);
    } else if (in_vendor && absl::ConsumePrefix(&line, device)) {
      line = absl::StripAsciiWhitespace(line);
      const size_t bracket = line.find('[');
      if (bracket != std::string_view::npos && absl::ConsumeSuffix(&line, "]")) {
        line.remove_prefix(bracket + 1);
      }
      if (!line.empty()) return std::string(line.substr(0, kMaxNameBytes));
    }
  }
  return std::nullopt;
}

std::string PciModel(Os& os, PciId id) {
  if (auto name = FindIntelModel(kIntelNpus, id)) return *name;
  for (const char* path : {"/usr/share/misc/pci.ids", "/usr/share/hwdata/pci.ids"}) {
    if (auto name = FindInPciIds(OrEmpty(ReadFile(os, path, kLargeFileBytes)), id)) return *name;
  }
  return FindIntelModel(kIntelGpus, id)
      .value_or(absl::StrFormat("%04x:%04x", id.vendor, id.device));
}

std::string_view PciVendor(PciId id) {
  if (id.vendor == kIntel) return "intel";
  if (id.vendor == 0x1002 || id.vendor == 0x1022) return "amd";
  return id.vendor == 0x10de ? "nvidia" : "";
}

bool IsIntelNpu(PciId id) { return FindIntelModel(kIntelNpus, id).has_value(); }

}  // namespace accelstat
