// GET requests to another accelstat, on civetweb.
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

  std::string ToString() const;
};

// Takes `HOST`, `HOST:PORT` and `http[s]://HOST:PORT/PREFIX`, also with one of serve's routes after
// it. Without a port, it is the scheme's, and without a scheme serve's own.
absl::StatusOr<Url> ParseUrl(std::string_view text, bool needs_tls = false);

struct Credentials {
  std::string trusted_path;          // A file of certificates. Empty for the system's.
  std::shared_ptr<TokenFile> token;  // May be null.
};

struct HttpAnswer {
  int status = 0;
  std::string body;
};
absl::StatusOr<HttpAnswer> HttpGet(const Url& url, const Credentials& credentials);

}  // namespace accelstat
