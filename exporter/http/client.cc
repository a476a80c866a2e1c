#include "exporter/http/client.h"

#include <httplib.h>
#include <netdb.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <future>
#include <memory>
#include <system_error>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "exporter/http/listen_address.h"
#include "exporter/http/tls.h"

namespace accelstat {
namespace {

constexpr std::chrono::seconds kTimeout(5);
constexpr size_t kMaxResponseBytes = size_t{64} << 20U;

absl::StatusOr<std::unique_ptr<httplib::ClientImpl>> MakeClient(
    const Url& url, [[maybe_unused]] const Credentials& credentials) {
  if (!url.tls) return std::make_unique<httplib::ClientImpl>(url.BareHost(), url.port);
#if ACCELSTAT_TLS
  // A request that timed out keeps running, so OpenSSL must not be cleaned up at exit.
  OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr);
  // Unlike httplib::Client, this class does not add the system's certificates to the loaded ones.
  auto client = std::make_unique<httplib::SSLClient>(url.BareHost(), url.port);
  absl::Status status = SetUpClientContext(client->tls_context(), url.BareHost());
  if (status.ok() && !credentials.certificate_path.empty()) {
    status = UseClientCertificate(client->tls_context(), credentials.certificate_path,
                                  credentials.key_path);
  }
  if (!status.ok()) return status;
  client->enable_server_hostname_verification(false);  // OpenSSL checks the host with the chain.
  // cpp-httplib would load the system's certificates after it connects, which on a slow machine
  // outlasts the server's timeout. Loading a blank text below prevents that.
  const std::string& trusted_path = credentials.trusted_path;
  if (trusted_path.empty())
    SSL_CTX_set_default_verify_paths(static_cast<SSL_CTX*>(client->tls_context()));
  const absl::StatusOr<std::string> trusted =
      trusted_path.empty() ? std::string("\n") : ReadCertificates(trusted_path);
  if (!trusted.ok()) return trusted.status();
  client->load_ca_cert_store(trusted->data(), trusted->size());
  return client;
#else
  return NoTlsError();
#endif
}

// cpp-httplib does not report why it could not connect, so this connects again to get the errno.
std::string DescribeConnectFailure(const Url& url) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* address = nullptr;
  if (getaddrinfo(url.BareHost().c_str(), absl::StrCat(url.port).c_str(), &hints, &address) != 0)
    return "unknown host";
  const int fd = socket(address->ai_family, SOCK_STREAM, 0);
  const bool connected = fd >= 0 && connect(fd, address->ai_addr, address->ai_addrlen) == 0;
  const int error = connected ? ECONNREFUSED : errno;  // The server may have just started.
  if (fd >= 0) close(fd);
  freeaddrinfo(address);
  return absl::AsciiStrToLower(std::generic_category().message(error));
}

// Describes a failure that came before the response's headers.
std::string DescribeFailure(const httplib::Result& result, const Url& url,
                            [[maybe_unused]] const Credentials& credentials) {
  switch (result.error()) {
    case httplib::Error::Connection:
      return DescribeConnectFailure(url);
#if ACCELSTAT_TLS
    case httplib::Error::SSLConnection:
      return "the TLS handshake failed: " + DescribeOpenSslError(result.ssl_backend_error());
    case httplib::Error::SSLServerVerification:
      return absl::StrCat(
          "the server's certificate is refused: ",
          X509_verify_cert_error_string(static_cast<int>(result.ssl_backend_error())),
          credentials.trusted_path.empty()
              ? ". To trust the certificate or its authority, add --tls_cert=FILE"
              : "");
#endif
    default:
      return absl::StrCat("the server sent no HTTP response",
                          url.tls ? "" : ". If the server uses TLS, use https://");
  }
}

absl::StatusOr<HttpResponse> Get(const Url& url, const Credentials& credentials) {
  sigset_t broken_pipe;  // A write to a closed connection must fail, and not end the program.
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);

  const auto made = MakeClient(url, credentials);
  if (!made.ok()) return made.status();
  httplib::ClientImpl& client = **made;
  client.set_connection_timeout(2 * kTimeout);  // These two end a request that HttpGet gave up on.
  client.set_max_timeout(2 * kTimeout);
  client.set_path_encode(false);
  if (credentials.token) client.set_bearer_token_auth(*credentials.token->Get());

  HttpResponse response;
  bool ends_at_close = false;  // Over TLS, cpp-httplib reports the end of such a body as an error.
  const httplib::Result result = client.Get(
      url.path,
      [&](const httplib::Response& head) {
        response.status = head.status;
        ends_at_close = !head.has_header("Content-Length") && !head.has_header("Transfer-Encoding");
        return true;
      },
      [&](const char* data, size_t size) {
        return response.body.append(data, size).size() <= kMaxResponseBytes;
      });
  if (response.body.size() > kMaxResponseBytes)
    return absl::DataLossError("the response is over 64 MiB");
  if (result || ends_at_close) return response;
  if (response.status != 0) return absl::UnavailableError("the response is cut off");
  return absl::UnavailableError(DescribeFailure(result, url, credentials));
}

}  // namespace

std::string Url::BareHost() const {
  return std::string(absl::StripSuffix(absl::StripPrefix(host, "["), "]"));
}

std::string Url::ToString() const {
  return absl::StrCat(tls ? "https://" : "http://", host, ":", port, path);
}

absl::StatusOr<Url> ParseUrl(std::string_view text, bool needs_tls) {
  const bool secure = absl::ConsumePrefix(&text, "https://");
  const bool plain = !secure && absl::ConsumePrefix(&text, "http://");
  if (plain && needs_tls)
    return absl::InvalidArgumentError(
        "with --tls_cert or --tls_client_cert, the URL must start with https://");
  if (absl::StrContains(text, "://")) {
    return absl::InvalidArgumentError("only http:// and https:// are supported");
  }
  if (!std::all_of(text.begin(), text.end(), absl::ascii_isgraph) ||
      text.find_first_of("@?#") != std::string_view::npos) {
    return absl::InvalidArgumentError("the URL must not contain a space, user, query or fragment");
  }
  std::string authority(text.substr(0, text.find('/')));
  std::string_view path = text.substr(authority.size());
  for (const std::string_view end : {"/", "/metrics", "/api/snapshot"})
    absl::ConsumeSuffix(&path, end);
  if (authority.ends_with(']') || !absl::StrContains(authority, ':')) {
    absl::StrAppend(&authority, ":", secure ? 443 : plain ? 80 : kDefaultPort);
  }
  const absl::StatusOr<ListenAddress> address = ParseListenAddress(authority);
  if (!address.ok() || address->host.empty()) {
    return absl::InvalidArgumentError(
        "the URL must look like board, board:10137 or http://host/prefix");
  }
  return Url{address->host, address->port, std::string(path), secure || needs_tls};
}

// The library cannot interrupt a name lookup, so the request runs on a thread of its own.
absl::StatusOr<HttpResponse> HttpGet(const Url& url, const Credentials& credentials) {
  std::packaged_task<absl::StatusOr<HttpResponse>()> request(
      [url, credentials] { return Get(url, credentials); });
  std::future<absl::StatusOr<HttpResponse>> response = request.get_future();
  std::thread thread;
  try {
    thread = std::thread(std::move(request));
  } catch (const std::system_error&) {
    return absl::UnavailableError("cannot start a thread for the request");
  }
  if (response.wait_for(kTimeout) == std::future_status::timeout) {
    thread.detach();
    return absl::UnavailableError("the server has not answered for 5 s");
  }
  thread.join();
  return response.get();
}

}  // namespace accelstat
