#include "exporter/http/listen_address.h"

#include <arpa/inet.h>
#include <event2/util.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "util/parse.h"

namespace accelstat {
namespace {

bool IsIpv4(std::string_view host) {
  in_addr address{};
  return inet_pton(AF_INET, std::string(host).c_str(), &address) == 1;
}

// The resolver would accept a mistyped address, such as 127.0.1, as another one.
bool IsHost(std::string_view host) {
  in6_addr address{};
  if (absl::ConsumePrefix(&host, "[")) {
    return absl::ConsumeSuffix(&host, "]") &&
           inet_pton(AF_INET6, std::string(host).c_str(), &address) == 1;
  }
  if (host.find_first_not_of("0123456789.") == std::string_view::npos) return IsIpv4(host);
  return std::all_of(host.begin(), host.end(),
                     [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '.'; });
}

using ResolvedAddress = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

ResolvedAddress Resolve(const ListenAddress& address, int family) {
  const std::string host(absl::StripSuffix(absl::StripPrefix(address.host, "["), "]"));
  const addrinfo hints{.ai_flags = AI_PASSIVE, .ai_family = family, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int error = getaddrinfo(host.empty() ? nullptr : host.c_str(),
                                absl::StrCat(address.port).c_str(), &hints, &found);
  return {error == 0 ? found : nullptr, freeaddrinfo};
}

// Accepted sockets inherit these options.
void SetListeningOptions(int descriptor, bool also_ipv4) {
  const auto set = [&](int level, int option, int value) {
    setsockopt(descriptor, level, option, &value, sizeof value);
  };
  set(SOL_SOCKET, SO_REUSEADDR, 1);
  set(IPPROTO_IPV6, IPV6_V6ONLY, also_ipv4 ? 0 : 1);  // An IPv4 socket just refuses this.
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  // Socket buffers count toward a container's memory, and would grow to megabytes for each client.
  set(SOL_SOCKET, SO_SNDBUF, 32 * 1024);
  set(SOL_SOCKET, SO_RCVBUF, 8 * 1024);
  evutil_make_socket_nonblocking(descriptor);
  evutil_make_socket_closeonexec(descriptor);
}

}  // namespace

absl::StatusOr<ListenAddress> ParseListenAddress(std::string_view text) {
  const size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  // Manifests write [$(HOST_IP)]:PORT, so that the address may be of either family.
  if (host.starts_with('[') && host.ends_with(']') && IsIpv4(host.substr(1, host.size() - 2))) {
    host = host.substr(1, host.size() - 2);
  }
  const std::optional<uint16_t> port = ParseInteger<uint16_t>(text.substr(colon + 1));
  if (colon == std::string_view::npos || !port || (!host.empty() && !IsHost(host))) {
    return absl::InvalidArgumentError(
        "the address must be HOST:PORT, such as 127.0.0.1:10137, [::1]:10137 or :10137");
  }
  // The resolver may put ::1 first, and Prometheus's own default is IPv4.
  return ListenAddress{std::string(host == "localhost" ? "127.0.0.1" : host), *port};
}

absl::StatusOr<ListeningSocket> OpenListeningSocket(const ListenAddress& address) {
  std::string cause = "unknown host";
  // Every interface means one IPv6 socket that also takes IPv4, unless the kernel has no IPv6.
  const bool everywhere = address.host.empty();
  for (const int family : {everywhere ? AF_INET6 : AF_INET, everywhere ? AF_INET : AF_INET6}) {
    const ResolvedAddress resolved = Resolve(address, family);
    if (!resolved) continue;
    FileDescriptor listener(socket(family, SOCK_STREAM, 0));
    const int fd = listener.get();
    if (fd >= 0) SetListeningOptions(fd, /*also_ipv4=*/everywhere);
    constexpr int kBacklog = 4096;  // The kernel may allow fewer.
    sockaddr_in6 bound{};           // An IPv4 address has its port in the same place.
    socklen_t size = sizeof bound;
    if (fd >= 0 && bind(fd, resolved->ai_addr, resolved->ai_addrlen) == 0 &&
        listen(fd, kBacklog) == 0 &&
        getsockname(fd, reinterpret_cast<sockaddr*>(&bound), &size) == 0) {
      return ListeningSocket{std::move(listener), ntohs(bound.sin6_port)};
    }
    cause = absl::AsciiStrToLower(std::generic_category().message(errno));
    if (fd >= 0) break;
  }
  return absl::UnavailableError(absl::StrCat("cannot listen on ", address.host, ":", address.port,
                                             ": ", cause,
                                             ". Choose another address with --listen."));
}

}  // namespace accelstat
