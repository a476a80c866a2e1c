#include "exporter/http/connection.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <utility>
#include <variant>

#include "exporter/http/tls.h"

namespace accelstat {
namespace {

using SharedBody = std::shared_ptr<const std::string>;

void AddHeaders(const Response& response, evkeyvalq* headers) {
  const auto add = [&](const char* name, const std::string& value) {
    evhttp_add_header(headers, name, value.c_str());
  };
  add("Content-Type", std::string(response.content_type));
  add("Content-Length", std::to_string(response.body->size()));
  if (response.gzipped) add("Content-Encoding", "gzip");
  if (response.status == 401) add("WWW-Authenticate", "Bearer");
  if (response.status == 405) add("Allow", "GET, HEAD");
  add("Vary", "Accept-Encoding");
  add("Cache-Control", "no-store");
  add("X-Content-Type-Options", "nosniff");
  add("Connection", "close");
}

void AddByReference(const SharedBody& body, evbuffer* output) {
  const auto release = [](const void* /*data*/, size_t /*size*/, void* owner) {
    delete static_cast<SharedBody*>(owner);
  };
  auto* const owner = new SharedBody(body);
  if (evbuffer_add_reference(output, body->data(), body->size(), release, owner) != 0) delete owner;
}

// Linux's count includes the FIN (tcp(7), SIOCOUTQ). macOS refuses the request, and has no
// container to charge for the memory.
bool HasUnacknowledgedData(int descriptor) {
  int bytes = 0;
  return ioctl(descriptor, TIOCOUTQ, &bytes) == 0 && bytes > 1;
}

// After a plain close(), the kernel would keep the data for minutes, and a container's memory limit
// counts it.
void DiscardDataOnClose(int descriptor) {
  const linger reset{.l_onoff = 1, .l_linger = 0};
  setsockopt(descriptor, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
}

}  // namespace

HttpConnection::HttpConnection(bufferevent* stream) : stream_(stream) {
  bufferevent_incref(stream_);
  evbuffer_add_cb(bufferevent_get_input(stream_), OnInput, this);
}

HttpConnection::~HttpConnection() {
  // evhttp leaves an unanswered request to us when its connection fails.
  if (request_ != nullptr && released_by_evhttp()) evhttp_request_free(request_);
  if (state_ == State::kSending || state_ == State::kDropped) {
    DiscardDataOnClose(bufferevent_getfd(stream_));
  }
  evbuffer_remove_cb(bufferevent_get_input(stream_), OnInput, this);
  bufferevent_decref(stream_);
}

// evhttp's own limits leave two gaps. It buffers the size line of a chunk without a limit, and it
// allocates over 100 bytes for a header of one byte.
bool HttpConnection::sent_too_much() const {
  return received_bytes_ > size_t{48} * 1024 || received_lines_ > 200;
}

// Runs before evhttp parses the new bytes.
void HttpConnection::OnInput(evbuffer* input, const evbuffer_cb_info* change, void* self) {
  if (change->n_added == 0) return;
  HttpConnection& connection = *static_cast<HttpConnection*>(self);
  std::string added(change->n_added, '\0');
  evbuffer_ptr start{};
  evbuffer_ptr_set(input, &start, evbuffer_get_length(input) - added.size(), EVBUFFER_PTR_SET);
  evbuffer_copyout_from(input, &start, added.data(), added.size());
  constexpr char kTlsHandshakeRecord = 0x16;
  const bool speaks_tls = connection.received_bytes_ == 0 && added[0] == kTlsHandshakeRecord;
  connection.received_bytes_ += added.size();
  connection.received_lines_ += std::count(added.begin(), added.end(), '\n');
  if (connection.sent_too_much()) {
    evbuffer_drain(input, evbuffer_get_length(input));
  } else if (speaks_tls) {
    // Ends the line, so that a TLS client on a plain port gets status 400 and not a timeout.
    evbuffer_add(input, "\n", 1);
  }
}

// When evhttp frees a stream, the stream loses its callbacks.
bool HttpConnection::released_by_evhttp() const {
  bufferevent_event_cb on_event = nullptr;
  bufferevent_getcb(stream_, nullptr, nullptr, &on_event, nullptr);
  return on_event == nullptr;
}

bool HttpConnection::finished() const {
  if (!released_by_evhttp()) return false;
  return state_ != State::kDraining || !HasUnacknowledgedData(bufferevent_getfd(stream_));
}

void HttpConnection::OnWritten(evhttp_request* /*request*/, void* self) {
  HttpConnection& connection = *static_cast<HttpConnection*>(self);
  EndTls(connection.stream_);
  bufferevent_disable(connection.stream_, EV_READ | EV_WRITE);
  connection.state_ = State::kDraining;
  connection.since_ = std::chrono::steady_clock::now();
}

void HttpConnection::Answer(evhttp_request* request, Reply reply) {
  request_ = request;
  if (auto* const slow = std::get_if<SlowResponse>(&reply)) {
    queued_ = std::move(*slow);
    state_ = State::kQueued;
  } else {
    Send(std::get<Response>(reply));
  }
}

std::function<Response()> HttpConnection::StartWork() {
  state_ = State::kWorking;
  return std::exchange(queued_, {}).make;
}

void HttpConnection::Send(const Response& response) {
  evhttp_request* const request = std::exchange(request_, nullptr);
  state_ = State::kSending;
  since_ = std::chrono::steady_clock::now();
  // evhttp would otherwise promise keep-alive to an HTTP/1.0 client that asks for it.
  evhttp_remove_header(evhttp_request_get_input_headers(request), "Connection");
  AddHeaders(response, evhttp_request_get_output_headers(request));
  if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD) {
    AddByReference(response.body, evhttp_request_get_output_buffer(request));
    body_ = response.body;
  }
  evhttp_request_set_on_complete_cb(request, OnWritten, this);
  evhttp_send_reply(request, response.status, nullptr, nullptr);
  // A client may close its sending side after the request, and must still get the response.
  bufferevent_disable(stream_, EV_READ);
}

void HttpConnection::Drop() {
  if (request_ == nullptr) {
    state_ = State::kDropped;
    bufferevent_trigger_event(stream_, BEV_EVENT_READING | BEV_EVENT_TIMEOUT, 0);
    return;
  }
  const auto connected = since_;
  Send(PlainResponse(503, "The server has too many clients. Try again.\n"));
  since_ = connected;  // The client gets no more time to read this.
}

}  // namespace accelstat
