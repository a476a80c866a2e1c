// GET requests to another accelstat, on civetweb.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace accelstat {

struct Url {
  std::string host;  // An IPv6 address is in brackets.
  int port = 0;
  std::string path;  // The prefix of the routes, without a final slash.

  std::string ToString() const;
};

// Takes `HOST`, `HOST:PORT` and `http://HOST:PORT/PREFIX`, also with one of serve's routes after
// it. Without a port, it is 80 after `http://` and else serve's own.
absl::StatusOr<Url> ParseUrl(std::string_view text);

struct HttpAnswer {
  int status = 0;
  std::string body;
};
absl::StatusOr<HttpAnswer> HttpGet(const Url& url);

}  // namespace accelstat
