// Names the chip from the device tree.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "platform/os/os.h"

namespace accelstat::mediatek {

struct Board {
  std::string name;  // Such as Genio 700, or MT6893 where only the die is listed.
  // The source of its APU's driver shows that runtime PM follows the APU's power.
  bool apu_power_tracked = false;
};

// `compatible` is the root node's, with a NUL after each name. NotFound if it is no MediaTek chip.
absl::StatusOr<Board> ParseBoard(std::string_view compatible);

absl::StatusOr<Board> ReadBoard(Os& os);

}  // namespace accelstat::mediatek
