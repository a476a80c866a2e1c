// One client of the server, from its connection to the end of its only response.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "exporter/http/message.h"

struct bufferevent;
struct evbuffer;
struct evbuffer_cb_info;
struct evhttp_request;

namespace accelstat {

// How long a client may neither send nor read.
inline constexpr std::chrono::seconds kIdleTimeout(10);

// evhttp owns the connection, and reports nothing about it until a whole request has arrived. This
// class watches the connection's stream, so that the server can also limit clients that send none.
class HttpConnection {
 public:
  enum class State {
    kReceiving,
    kQueued,    // The request waits for the worker.
    kWorking,   // The worker makes the response.
    kSending,   // evhttp writes the response to the socket.
    kDraining,  // evhttp has finished, and the kernel still holds the end of the response.
    kDropped
  };

  // Keeps `stream` and its socket until this object is destroyed.
  explicit HttpConnection(bufferevent* stream);
  HttpConnection(const HttpConnection&) = delete;
  HttpConnection& operator=(const HttpConnection&) = delete;
  ~HttpConnection();

  const bufferevent* stream() const { return stream_; }
  State state() const { return state_; }
  // When the client connected, or when the state last became kSending or kDraining.
  std::chrono::steady_clock::time_point since() const { return since_; }
  bool low_priority() const { return queued_.low_priority; }
  // The body that is being sent, or null.
  std::shared_ptr<const std::string> body() const { return body_.lock(); }
  bool sent_too_much() const;
  // True once nothing more will be sent, so that this object can be destroyed.
  bool finished() const;

  // Sends a response, or queues a slow one.
  void Answer(evhttp_request* request, Reply reply);
  // Returns the job of a queued request. Pass its result to Send().
  std::function<Response()> StartWork();
  void Send(const Response& response);
  // Closes the connection. A client that waits for its response gets status 503 first.
  void Drop();

 private:
  static void OnInput(evbuffer* input, const evbuffer_cb_info* change, void* self);
  static void OnWritten(evhttp_request* request, void* self);
  bool released_by_evhttp() const;

  bufferevent* const stream_;
  State state_ = State::kReceiving;
  std::chrono::steady_clock::time_point since_ = std::chrono::steady_clock::now();
  size_t received_bytes_ = 0;
  size_t received_lines_ = 0;
  evhttp_request* request_ = nullptr;  // Null unless a request waits for its response.
  SlowResponse queued_;
  std::weak_ptr<const std::string> body_;
};

}  // namespace accelstat
