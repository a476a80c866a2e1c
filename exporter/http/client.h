// GET requests to another accelstat, with cpp-httplib.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "exporter/http/token.h"

namespace accelstat {

struct Url {
  std::string host;  // An IPv6 address is in brackets.
  int port = 0;
  std::string path;  // The prefix of the routes, without a final slash.
  bool tls = false;

  std::string BareHost() const;  // Without the brackets.
  std::string ToString() const;
};

// Accepts `HOST`, `HOST:PORT` and `http[s]://HOST:PORT/PREFIX`, and drops a final route of `serve`.
// The port defaults to the scheme's, or to that of `serve` if there is no scheme.
absl::StatusOr<Url> ParseUrl(std::string_view text, bool needs_tls = false);

struct Credentials {
  std::string trusted_path;          // Trusted certificates. Empty to use the system's.
  std::shared_ptr<TokenFile> token;  // May be null.
  std::string certificate_path;      // The client's own certificate, or empty.
  std::string key_path;
  std::string why_no_token;  // Set if a token was looked for and not found.

  bool NeedTls() const { return !trusted_path.empty() || !certificate_path.empty(); }
};

struct HttpResponse {
  int status = 0;
  std::string body;
};

// Fails after 5 s, or on a response over 64 MiB. With TLS, the server needs a certificate for the
// URL's host that is trusted, or is signed by a trusted one.
absl::StatusOr<HttpResponse> HttpGet(const Url& url, const Credentials& credentials);

}  // namespace accelstat
