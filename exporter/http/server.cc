#include "exporter/http/server.h"

#include <civetweb.h>

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "exporter/http/gzip.h"

#ifdef __SANITIZE_THREAD__
// To set its stop flag, civetweb reads it plainly and then compares and swaps, which is sound.
extern "C" const char* __tsan_default_suppressions() { return "race:STOP_FLAG_ASSIGN\n"; }
#endif

namespace accelstat {
namespace {

// civetweb tells why it cannot start only to its log, on the thread that starts it.
thread_local std::string first_complaint;

int NoteComplaint(const mg_connection* /*connection*/, const char* message) {
  if (first_complaint.empty()) first_complaint = message;
  return 1;
}

// Of `cannot bind to 127.0.0.1:80: 13 (Permission denied)`, what is in the parentheses.
std::string CauseOf(const std::string& complaint) {
  const size_t open = complaint.rfind('(');
  if (complaint.find("invalid port spec") != std::string::npos) return "unknown host";
  if (open == std::string::npos || !complaint.ends_with(')')) return complaint;
  return absl::AsciiStrToLower(complaint.substr(open + 1, complaint.size() - open - 2));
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
  const std::string place = absl::StrCat(address.host, ":", address.port);
  absl::Status status =
      server->Listen(address.host.empty() ? absl::StrCat("+", address.port) : place);
  if (address.host.empty() && first_complaint.starts_with("cannot create socket")) {
    status = server->Listen(absl::StrCat(address.port));  // The kernel has no IPv6.
  }
  if (status.ok()) return server;
  return absl::UnavailableError(absl::StrCat("cannot listen on ", place, ": ", status.message(),
                                             ". Choose another address with --listen."));
}

absl::Status HttpServer::Listen(const std::string& place) {
  const std::string ports = place + (tls_ ? "s" : "");
  // A connection holds a thread. With up to this many, and a short timeout, a hundred idle clients
  // do not delay a scrape.
  const char* options[] = {
      "listening_ports", ports.c_str(), "num_threads", "128", "request_timeout_ms", "2000",
      "tcp_nodelay",     "1",           nullptr};
  mg_callbacks callbacks{};
  callbacks.begin_request = Answer;
  callbacks.external_ssl_ctx = [](void** context, void* server) {
    *context = static_cast<HttpServer*>(server)->tls_.get();
    return 1;  // It is set up, and is ours to free.
  };
  callbacks.log_message = NoteComplaint;
  first_complaint.clear();
  context_ = mg_start(&callbacks, this, options);
  return context_ != nullptr ? absl::OkStatus() : absl::UnavailableError(CauseOf(first_complaint));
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

int HttpServer::Answer(mg_connection* connection) {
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
