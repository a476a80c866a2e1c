#include "exporter/http/listen_address.h"

#include <arpa/inet.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "util/parse.h"

namespace accelstat {
namespace {

// civetweb would read a comma as the start of a second address, and let an octet overflow.
bool IsHost(std::string_view host) {
  in6_addr address{};
  if (absl::ConsumePrefix(&host, "[")) {
    return absl::ConsumeSuffix(&host, "]") &&
           inet_pton(AF_INET6, std::string(host).c_str(), &address) == 1;
  }
  if (host.find_first_not_of("0123456789.") == std::string_view::npos) {
    return inet_pton(AF_INET, std::string(host).c_str(), &address) == 1;
  }
  return std::all_of(host.begin(), host.end(),
                     [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '.'; });
}

}  // namespace

absl::StatusOr<ListenAddress> ParseListenAddress(std::string_view text) {
  const size_t colon = text.rfind(':');
  const std::string_view host = text.substr(0, colon);
  const std::optional<uint16_t> port = ParseInteger<uint16_t>(text.substr(colon + 1));
  if (colon == std::string_view::npos || !port || (!host.empty() && !IsHost(host))) {
    return absl::InvalidArgumentError(
        "the address must be HOST:PORT, such as 127.0.0.1:10137, [::1]:10137 or :10137");
  }
  // The resolver may put ::1 first, and Prometheus's own default is IPv4.
  return ListenAddress{std::string(host == "localhost" ? "127.0.0.1" : host), *port};
}

}  // namespace accelstat
