#include "exporter/http/server.h"

#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "exporter/http/gzip.h"
#include "platform/os/native.h"

namespace accelstat {
namespace {

using ServerClock = std::chrono::steady_clock;

constexpr int kMaxHeadOrBodyBytes = 16 * 1024 - 1;

// evconnlistener gives its error callback evhttp's argument, and no place for ours.
thread_local bool accept_failed = false;

std::string_view TextOrEmpty(const char* text) { return text != nullptr ? text : ""; }

// Returns the decoded path without doubled slashes, which a proxy's prefix often causes.
std::string PathOf(const evhttp_uri* uri) {
  std::string path(TextOrEmpty(evhttp_uri_get_path(uri)));
  // evhttp reads `//metrics` as the name of a host.
  if (evhttp_uri_get_scheme(uri) == nullptr && evhttp_uri_get_host(uri) != nullptr) {
    path = absl::StrCat("/", evhttp_uri_get_host(uri), path);
  }
  size_t size = 0;
  const std::unique_ptr<char, void (*)(void*)> decoded(
      evhttp_uridecode(path.c_str(), /*decode_plus=*/0, &size), std::free);
  return decoded ? absl::StrReplaceAll({decoded.get(), size}, {{"//", "/"}}) : path;
}

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Listen(const ListenAddress& address,
                                                               TlsContext tls, Handler handler) {
  absl::StatusOr<ListeningSocket> socket = OpenListeningSocket(address);
  if (!socket.ok()) return socket.status();
  // libevent warns about misbehaving clients, and logs an error only before it exits.
  event_set_log_callback([](int severity, const char* message) {
    if (severity == EVENT_LOG_ERR) (void)std::fprintf(stderr, "accelstat: %s\n", message);
  });
  std::unique_ptr<HttpServer> server(
      new HttpServer(*std::move(socket), std::move(tls), std::move(handler)));
  if (!server->SetUp()) return ErrnoError(errno, "start", "the HTTP server");
  return server;
}

HttpServer::HttpServer(ListeningSocket socket, TlsContext tls, Handler handler)
    : socket_(std::move(socket.descriptor)),
      port_(socket.port),
      tls_(std::move(tls)),
      handler_(std::move(handler)),
      base_(nullptr, event_base_free),
      http_(nullptr, evhttp_free),
      done_event_(nullptr, event_free),
      retry_timer_(nullptr, event_free) {}

bool HttpServer::SetUp() {
  std::array<int, 2> ends{};
  if (!native::OpenPipe(ends)) return false;
  done_reader_ = FileDescriptor(ends[0]);
  done_writer_ = FileDescriptor(ends[1]);
  base_.reset(event_base_new());
  if (!base_) return false;
  const auto read_byte = [](int descriptor, auto /*events*/, void* /*unused*/) {
    char byte = 0;
    [[maybe_unused]] const ssize_t size = read(descriptor, &byte, 1);
  };
  done_event_.reset(event_new(base_.get(), ends[0], EV_READ | EV_PERSIST, read_byte, nullptr));
  retry_timer_.reset(event_new(
      base_.get(), -1, 0, [](int, auto, void*) {}, nullptr));
  http_.reset(evhttp_new(base_.get()));
  if (!done_event_ || !retry_timer_ || !http_ || event_add(done_event_.get(), nullptr) != 0) {
    return false;
  }
  listener_ = evconnlistener_new(base_.get(), nullptr, nullptr, LEV_OPT_CLOSE_ON_EXEC,
                                 /*backlog=*/0, socket_.get());
  if (listener_ == nullptr || evhttp_bind_listener(http_.get(), listener_) == nullptr) return false;
  evconnlistener_set_error_cb(listener_, [](evconnlistener*, void*) { accept_failed = true; });

  evhttp_set_timeout(http_.get(), static_cast<int>(kIdleTimeout.count()));
  evhttp_set_max_headers_size(http_.get(), kMaxHeadOrBodyBytes);
  evhttp_set_max_body_size(http_.get(), kMaxHeadOrBodyBytes);
  evhttp_set_allowed_methods(http_.get(), 0xffff);  // So that we answer 405, where evhttp says 501.
  evhttp_set_bevcb(
      http_.get(), [](event_base*, void* self) { return static_cast<HttpServer*>(self)->Accept(); },
      this);
  evhttp_set_gencb(
      http_.get(),
      [](evhttp_request* request, void* self) {
        static_cast<HttpServer*>(self)->HandleRequest(request);
      },
      this);
  worker_.emplace([this] { [[maybe_unused]] const ssize_t n = write(done_writer_.get(), "", 1); });
  return true;
}

bufferevent* HttpServer::Accept() {
  bufferevent* const stream = tls_ ? NewTlsStream(base_.get(), tls_)
                                   : bufferevent_socket_new(base_.get(), -1, BEV_OPT_CLOSE_ON_FREE);
  if (stream == nullptr) return nullptr;
  bufferevent_set_max_single_write(stream, EV_SSIZE_MAX);
  pool_.Add(stream);
  if (pool_.full()) evconnlistener_disable(listener_);
  return stream;
}

void HttpServer::HandleRequest(evhttp_request* request) {
  bufferevent* const stream =
      evhttp_connection_get_bufferevent(evhttp_request_get_connection(request));
  HttpConnection* const connection = pool_.Find(stream);
  if (connection == nullptr) {
    // Accept() ran out of memory, and evhttp made a stream of its own, which has no TLS.
    evhttp_send_error(request, HTTP_SERVUNAVAIL, nullptr);
    return;
  }
  const evhttp_cmd_type method = evhttp_request_get_command(request);
  if (method != EVHTTP_REQ_GET && method != EVHTTP_REQ_HEAD) {
    connection->Answer(request, PlainResponse(405, "Only GET and HEAD are allowed.\n"));
    return;
  }
  const auto header = [&](const char* name) {
    return TextOrEmpty(evhttp_find_header(evhttp_request_get_input_headers(request), name));
  };
  const evhttp_uri* const uri = evhttp_request_get_evhttp_uri(request);
  connection->Answer(request, handler_({.path = PathOf(uri),
                                        .query = TextOrEmpty(evhttp_uri_get_query(uri)),
                                        .accepts_gzip = AcceptsGzip(header("Accept-Encoding")),
                                        .authorization = header("Authorization"),
                                        .client_certificate = CheckClientCertificate(stream)}));
}

// The limits are applied between two rounds of the loop, where evhttp is in no callback.
void HttpServer::RunOnce() {
  const ServerClock::time_point round_started = ServerClock::now();
  event_base_loop(base_.get(), EVLOOP_ONCE);
  pool_.Prune(round_started);

  if (const std::optional<Response> response = worker_->Take()) {
    if (HttpConnection* const connection = pool_.Working()) connection->Send(*response);
  }
  HttpConnection* const next = worker_->busy() ? nullptr : pool_.NextQueued();
  const bool short_of_memory = next != nullptr && !pool_.MakeRoomForBody(round_started);
  if (next != nullptr && !short_of_memory) worker_->Start(next->StartWork());

  // After an error such as EMFILE the socket stays readable, so accepting must pause.
  const ServerClock::time_point now = ServerClock::now();
  if (std::exchange(accept_failed, false)) accept_after_ = now + std::chrono::milliseconds(100);
  const bool accepting = !pool_.full() && now >= accept_after_;
  (accepting ? evconnlistener_enable : evconnlistener_disable)(listener_);
  if (!accepting || short_of_memory) {
    const timeval retry_after{.tv_usec = 10'000};
    event_add(retry_timer_.get(), &retry_after);
  }
}

void HttpServer::ServeUntilReadable(int descriptor) {
  bool readable = false;
  const auto note = [](int, auto, void* flag) { *static_cast<bool*>(flag) = true; };
  if (event_base_once(base_.get(), descriptor, EV_READ, note, &readable, nullptr) != 0) return;
  while (!readable) RunOnce();
}

void HttpServer::Finish() {
  const ServerClock::time_point deadline = ServerClock::now() + std::chrono::milliseconds(500);
  accept_after_ = ServerClock::time_point::max();
  evconnlistener_disable(listener_);
  event_active(retry_timer_.get(), EV_TIMEOUT, 0);  // No round may wait past the deadline.
  while (pool_.HasResponseInProgress() && ServerClock::now() < deadline) RunOnce();
}

}  // namespace accelstat
