// Identifies the MediaTek chip from the device tree.
#pragma once

#include <string>
#include <string_view>

#include "platform/os/os.h"

namespace accelstat::mediatek {

struct Board {
  std::string name;  // Such as Genio 700, or MT6893 if only the die is listed.
  // True if the source code of the APU's driver shows that runtime PM follows the APU's power.
  bool apu_power_tracked = false;
  // On Android, NNAPI's service opens the devices and runs the apps' models.
  bool android = false;
};

// Parses the root node's `compatible` list. Returns NotFound if it names no MediaTek chip.
absl::StatusOr<Board> ParseBoard(std::string_view compatible);

absl::StatusOr<Board> ReadBoard(Os& os);

// Returns false only if Android's files are certainly absent. Without root, they cannot be read.
bool MayBeAndroid(Os& os);

}  // namespace accelstat::mediatek
