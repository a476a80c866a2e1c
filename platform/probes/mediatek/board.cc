#include "platform/probes/mediatek/board.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "platform/linux/sysfs.h"

namespace accelstat::mediatek {
namespace {

// From Linux's Documentation/devicetree/bindings/arm/mediatek.yaml. A Genio 510 lists the 700's
// die too, so the order matters.
constexpr std::pair<std::string_view, std::string_view> kGenios[] = {
    {"8365", "Genio 350"},  {"8370", "Genio 510"}, {"8390", "Genio 700"},
    {"8395", "Genio 1200"}, {"8371", "Genio 520"}, {"8391", "Genio 720"}};

constexpr std::string_view kPowerTrackedChips[] = {"8188", "8195", "8370", "8390", "8395", "6878"};

absl::StatusOr<Board> ReadChip(Os& os) {
  const absl::StatusOr<std::string> compatible = ReadDeviceTreeCompatible(os);
  if (compatible.ok()) return ParseBoard(*compatible);
  // SELinux may hide the device tree, but MediaTek's own drivers still show.
  if (absl::IsPermissionDenied(compatible.status())) {
    for (const char* path : {"/dev/apusys", "/proc/ged"}) {
      if (!absl::IsNotFound(os.CheckAccess(path))) return Board{"MediaTek"};
    }
  }
  return compatible.status();
}

}  // namespace

absl::StatusOr<Board> ParseBoard(std::string_view compatible) {
  std::vector<std::string> chips;
  const std::string names = absl::AsciiStrToLower(compatible);
  for (std::string_view name : absl::StrSplit(names, '\0')) {
    if (!absl::ConsumePrefix(&name, "mediatek,")) continue;
    name = absl::StripLeadingAsciiWhitespace(name);
    if (!absl::ConsumePrefix(&name, "mt")) continue;
    name = name.substr(0, name.find_first_not_of("0123456789"));
    if (name.size() == 4) chips.emplace_back(name);
  }
  if (chips.empty()) return absl::NotFoundError("the device tree names no MediaTek chip");
  const auto lists = [&](std::string_view chip) { return absl::c_linear_search(chips, chip); };
  const auto* const genio =
      absl::c_find_if(kGenios, [&](const auto& known) { return lists(known.first); });
  return Board{genio != std::end(kGenios) ? std::string(genio->second) : "MT" + chips.back(),
               absl::c_any_of(kPowerTrackedChips, lists)};
}

bool MayBeAndroid(Os& os) { return !absl::IsNotFound(os.CheckAccess("/system/build.prop")); }

absl::StatusOr<Board> ReadBoard(Os& os) {
  absl::StatusOr<Board> board = ReadChip(os);
  if (board.ok()) board->android = MayBeAndroid(os);
  return board;
}

}  // namespace accelstat::mediatek
