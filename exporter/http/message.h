// What the server and its routes pass to each other.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "absl/status/status.h"

namespace accelstat {

struct Request {
  std::string_view path;
  std::string_view query;
  bool accepts_gzip = false;
  std::string_view authorization;
  // An error if the server asks for a certificate, and the client has no valid one.
  absl::Status client_certificate;
};

struct Response {
  int status = 200;
  std::string_view content_type = "text/plain; charset=utf-8";
  std::shared_ptr<const std::string> body;  // Sent without a copy, so clients can share it.
  bool gzipped = false;
};

inline Response PlainResponse(int status, std::string text) {
  return {.status = status, .body = std::make_shared<const std::string>(std::move(text))};
}

// A response that takes time to make. The server makes one at a time, on a second thread.
struct SlowResponse {
  std::function<Response()> make;
  // If true, the request goes after the others, and an overloaded server may refuse it.
  bool low_priority = false;
};

using Reply = std::variant<Response, SlowResponse>;

}  // namespace accelstat
