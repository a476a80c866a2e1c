// The value of --listen, and the socket that it asks for.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "util/posix.h"

namespace accelstat {

inline constexpr int kDefaultPort = 10137;

struct ListenAddress {
  std::string host;   // Written as in a URL. Empty for every interface.
  uint16_t port = 0;  // 0 lets the system choose.
};

absl::StatusOr<ListenAddress> ParseListenAddress(std::string_view text);

struct ListeningSocket {
  FileDescriptor descriptor;  // Does not block.
  int port = 0;
};

absl::StatusOr<ListeningSocket> OpenListeningSocket(const ListenAddress& address);

}  // namespace accelstat
