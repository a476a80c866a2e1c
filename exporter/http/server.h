// An HTTP server for GET and HEAD, with libevent's evhttp.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "exporter/http/connection_pool.h"
#include "exporter/http/listen_address.h"
#include "exporter/http/message.h"
#include "exporter/http/tls.h"
#include "exporter/http/worker.h"
#include "util/posix.h"

struct event;
struct event_base;
struct evconnlistener;
struct evhttp;

namespace accelstat {

// One event loop serves all connections, on the thread that calls ServeUntilReadable().
class HttpServer {
 public:
  using Handler = std::function<Reply(const Request&)>;  // Runs in the loop, and must be quick.

  // `tls` may be null.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Listen(const ListenAddress& address,
                                                            TlsContext tls, Handler handler);

  int port() const { return port_; }

  void ServeUntilReadable(int descriptor);

  // Accepts no more connections, and gives the responses in progress half a second to finish.
  void Finish();

 private:
  template <typename T>
  using Handle = std::unique_ptr<T, void (*)(T*)>;

  HttpServer(ListeningSocket socket, TlsContext tls, Handler handler);
  bool SetUp();
  bufferevent* Accept();
  void HandleRequest(evhttp_request* request);
  void RunOnce();

  const FileDescriptor socket_;
  const int port_;
  const TlsContext tls_;
  const Handler handler_;
  FileDescriptor done_reader_;  // The worker writes to this pipe to wake the loop.
  FileDescriptor done_writer_;
  Handle<event_base> base_;
  Handle<evhttp> http_;
  evconnlistener* listener_ = nullptr;  // Belongs to `http_`.
  Handle<event> done_event_;
  Handle<event> retry_timer_;
  ConnectionPool pool_;
  std::chrono::steady_clock::time_point accept_after_;
  std::optional<ResponseWorker> worker_;
};

}  // namespace accelstat
