// The value of --listen.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace accelstat {

inline constexpr int kDefaultPort = 10137;

struct ListenAddress {
  std::string host;   // Written as in a URL. Empty for every interface.
  uint16_t port = 0;  // 0 lets the system choose.
};

absl::StatusOr<ListenAddress> ParseListenAddress(std::string_view text);

}  // namespace accelstat
