#include "exporter/http/server.h"

#include <civetweb.h>

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "exporter/http/gzip.h"

#ifdef __SANITIZE_THREAD__
// To set its stop flag, civetweb reads the flag without a lock before a compare-and-swap, which
// is safe.
extern "C" const char* __tsan_default_suppressions() { return "race:STOP_FLAG_ASSIGN\n"; }
#endif

namespace accelstat {
namespace {

// civetweb reports why it cannot start only through its log callback, on the starting thread.
thread_local std::string first_log_message;

int SaveLogMessage(const mg_connection* /*connection*/, const char* message) {
  if (first_log_message.empty()) first_log_message = message;
  return 1;
}

// Returns the text in parentheses of `cannot bind to 127.0.0.1:80: 13 (Permission denied)`.
std::string CauseOf(const std::string& message) {
  const size_t open = message.rfind('(');
  if (message.find("invalid port spec") != std::string::npos) return "unknown host";
  if (open == std::string::npos || !message.ends_with(')')) return message;
  return absl::AsciiStrToLower(message.substr(open + 1, message.size() - open - 2));
}

}  // namespace

Response PlainResponse(int status, std::string text) {
  return {.status = status, .body = std::make_shared<const std::string>(std::move(text))};
}

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const ListenAddress& address,
                                                              TlsContext tls, Handler handler) {
  const unsigned features = tls ? MG_FEATURES_TLS : 0;
  if ((mg_init_library(features) & features) != features)
    return absl::InternalError("cannot set up TLS");
  std::unique_ptr<HttpServer> server(new HttpServer(std::move(tls), std::move(handler)));
  const std::string host_port = absl::StrCat(address.host, ":", address.port);
  absl::Status status =
      server->Listen(address.host.empty() ? absl::StrCat("+", address.port) : host_port);
  if (address.host.empty() && first_log_message.starts_with("cannot create socket")) {
    status = server->Listen(absl::StrCat(address.port));  // The kernel has no IPv6.
  }
  if (status.ok()) return server;
  return absl::UnavailableError(absl::StrCat("cannot listen on ", host_port, ": ", status.message(),
                                             ". Choose another address with --listen."));
}

absl::Status HttpServer::Listen(const std::string& address) {
  const std::string ports = address + (tls_ ? "s" : "");
  // Each connection holds a thread. With this many threads and a short timeout, a hundred idle
  // clients do not delay a scrape.
  const char* options[] = {
      "listening_ports", ports.c_str(), "num_threads", "128", "request_timeout_ms", "2000",
      "tcp_nodelay",     "1",           nullptr};
  mg_callbacks callbacks{};
  callbacks.begin_request = HandleRequest;
  callbacks.external_ssl_ctx = [](void** context, void* server) {
    *context = static_cast<HttpServer*>(server)->tls_.get();
    return 1;  // Tells civetweb that the context is set up, and that it must not free it.
  };
  callbacks.log_message = SaveLogMessage;
  first_log_message.clear();
  context_ = mg_start(&callbacks, this, options);
  return context_ != nullptr ? absl::OkStatus()
                             : absl::UnavailableError(CauseOf(first_log_message));
}

HttpServer::~HttpServer() {
  if (context_ != nullptr) mg_stop(context_);
  mg_exit_library();
}

int HttpServer::port() const {
  mg_server_port port{};
  mg_get_server_ports(context_, 1, &port);
  return port.port;
}

int HttpServer::HandleRequest(mg_connection* connection) {
  const mg_request_info& info = *mg_get_request_info(connection);
  const std::string_view method = info.request_method;
  const char* const encodings = mg_get_header(connection, "Accept-Encoding");
  const char* const authorization = mg_get_header(connection, "Authorization");
  const Response response =
      method == "GET" || method == "HEAD"
          ? static_cast<HttpServer*>(info.user_data)
                ->handler_({.path = info.local_uri != nullptr ? info.local_uri : "",
                            .query = info.query_string != nullptr ? info.query_string : "",
                            .accepts_gzip = encodings != nullptr && AcceptsGzip(encodings),
                            .authorization = authorization != nullptr ? authorization : ""})
          : PlainResponse(405, "Only GET and HEAD are allowed.\n");

  const std::string head = absl::StrFormat(
      "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %d\r\n%s%s"
      "Vary: Accept-Encoding\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"
      "Connection: close\r\n\r\n",
      response.status, mg_get_response_code_text(connection, response.status),
      response.content_type, response.body->size(),
      response.gzipped ? "Content-Encoding: gzip\r\n" : "",
      response.status == 405   ? "Allow: GET, HEAD\r\n"
      : response.status == 401 ? "WWW-Authenticate: Bearer\r\n"
                               : "");
  if (mg_write(connection, head.data(), head.size()) > 0 && method != "HEAD") {
    mg_write(connection, response.body->data(), response.body->size());
  }
  return response.status;
}

}  // namespace accelstat
