// The server's connections, and the limits that keep its descriptors and memory bounded.
#pragma once

#include <chrono>
#include <cstddef>
#include <list>

#include "exporter/http/connection.h"

namespace accelstat {

// When descriptors or memory run short, the client that has taken longest is dropped. So slow
// clients cannot keep others out, and are left alone while there is room.
class ConnectionPool {
 public:
  using Time = std::chrono::steady_clock::time_point;

  ConnectionPool();

  void Add(bufferevent* stream) { connections_.emplace_back(stream); }
  // These return null if there is no such connection.
  HttpConnection* Find(const bufferevent* stream);
  HttpConnection* Working();

  bool full() const { return connections_.size() >= capacity_; }
  bool HasResponseInProgress() const;

  // Forgets finished connections, and tries to leave room for a new one. Every client must have had
  // a chance to send and receive since `now`.
  void Prune(Time now);

  // Returns the queued request whose turn it is, or null.
  HttpConnection* NextQueued();

  // Drops slow readers while their bodies take too much memory. Returns false if the bodies still
  // do, because their readers have not had enough time yet.
  bool MakeRoomForBody(Time now);

 private:
  bool DropOldest(Time now, bool (*may_drop)(const HttpConnection&));
  size_t BodyBytes() const;

  const size_t capacity_;
  const std::chrono::milliseconds grace_;  // No client is dropped sooner than this.
  std::list<HttpConnection> connections_;  // In the order of their arrival.
};

}  // namespace accelstat
