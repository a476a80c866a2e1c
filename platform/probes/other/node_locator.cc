#include "platform/probes/other/node_locator.h"

#include "absl/strings/str_cat.h"
#include "platform/linux/runtime_pm.h"
#include "platform/os/files.h"

namespace accelstat::other {
namespace {

constexpr char kNvidiaCards[] = "/proc/driver/nvidia/gpus/";
constexpr char kMinorKey[] = "Device Minor";

std::optional<int> TrailingNumber(std::string_view text) {
  return ParseInteger<int>(text.substr(text.find_last_not_of("0123456789") + 1));
}

// Returns the PCI address behind a node's folder in sysfs, or "".
std::string AddressOf(Os& os, const std::string& folder) {
  const absl::StatusOr<std::string> parent = os.ReadLink(folder + "/device");
  if (parent.ok()) return std::string(BaseName(*parent));
  // Hailo's nodes have no parent. The file's name depends on the version: linux/pcie/src/sysfs.c.
  for (const char* file : {"/board_location", "/device_id"}) {
    if (const auto address = ReadWord(os, folder + file); address.ok()) return *address;
  }
  return "";
}

}  // namespace

std::optional<int> NodeLocator::NvidiaMinor(const std::string& address) {
  if (const auto known = nvidia_minors_.find(address); known != nvidia_minors_.end()) {
    return known->second;
  }
  // Reading the file powers the card up: see nv_procfs_read_gpu_info() in nv-procfs.c.
  const std::string state = OrEmpty(RuntimePm(os_, "/sys/bus/pci/devices/" + address).State());
  if (state != "active" && state != "unsupported") return std::nullopt;
  const std::string text = OrEmpty(ReadFile(os_, kNvidiaCards + address + "/information"));
  return nvidia_minors_[address] = ParseInteger<int>(FindValue(text, kMinorKey, ':').value_or(""));
}

std::vector<const Accelerator*> NodeLocator::Narrow(std::vector<const Accelerator*> cards,
                                                    const Kind& kind, const std::string& link,
                                                    const std::string& node) {
  if (cards.size() <= 1) return cards;
  // A container may give a node another name, so the device number counts for more.
  const absl::StatusOr<std::string> number = os_.DeviceNumber(link);
  if (kind.vendor == "nvidia") {
    const std::optional<int> wanted = TrailingNumber(number.value_or(node));
    std::vector<const Accelerator*> unknown;
    for (const Accelerator* card : cards) {
      const std::optional<int> minor = NvidiaMinor(card->reading.bus_id);
      if (minor && minor == wanted) return {card};
      if (!minor) unknown.push_back(card);
    }
    return unknown.empty() ? cards : unknown;
  }
  const std::string address =
      AddressOf(os_, number.ok() ? "/sys/dev/char/" + *number : ClassFolder(kind, node));
  for (const Accelerator* card : cards) {
    if (card->reading.bus_id == address) return {card};
  }
  return cards;
}

void RedactNvidiaInformation(std::string_view request, std::string& response) {
  if (!request.starts_with(absl::StrCat("read ", kNvidiaCards))) return;
  response = absl::StrCat(kMinorKey, ": ", FindValue(response, kMinorKey, ':').value_or(""), "\n");
}

}  // namespace accelstat::other
