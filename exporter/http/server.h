// An HTTP server for GET and HEAD, with civetweb.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "exporter/http/listen_address.h"
#include "exporter/http/tls.h"

struct mg_context;
struct mg_connection;

namespace accelstat {

struct Request {
  std::string_view path;
  std::string_view query;
  bool accepts_gzip = false;
  std::string_view authorization;
};

struct Response {
  int status = 200;
  std::string_view content_type = "text/plain; charset=utf-8";
  std::shared_ptr<const std::string> body;
  bool gzipped = false;
};

Response PlainResponse(int status, std::string text);

class HttpServer {
 public:
  using Handler = std::function<Response(const Request&)>;  // Called on many threads at once.

  // `tls` may be null.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const ListenAddress& address,
                                                           TlsContext tls, Handler handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  // Waits for the requests in progress.
  ~HttpServer();

  int port() const;

 private:
  HttpServer(TlsContext tls, Handler handler)
      : tls_(std::move(tls)), handler_(std::move(handler)) {}
  absl::Status Listen(const std::string& address);
  static int HandleRequest(mg_connection* connection);

  TlsContext tls_;
  Handler handler_;
  mg_context* context_ = nullptr;
};

}  // namespace accelstat
