#include "exporter/http/connection_pool.h"

#include <sys/resource.h>

#include <algorithm>
#include <memory>
#include <set>
#include <string>

namespace accelstat {
namespace {

using ConnectionState = HttpConnection::State;

constexpr size_t kMaxBodyBytes = size_t{8} << 20U;

// FdCache takes up to a third of the descriptors. What is left after both is for the probes.
size_t MaxConnections() {
  constexpr rlim_t kReserved = 32;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::clamp<rlim_t>((std::max(limit.rlim_cur, kReserved) - kReserved) / 4, 2, 256);
}

}  // namespace

// With a millisecond for each place, a full pool takes in about 1,000 waiting clients a second.
ConnectionPool::ConnectionPool()
    : capacity_(MaxConnections()), grace_(std::max<size_t>(capacity_, 50)) {}

HttpConnection* ConnectionPool::Find(const bufferevent* stream) {
  for (HttpConnection& connection : connections_) {
    if (connection.stream() == stream) return &connection;
  }
  return nullptr;
}

HttpConnection* ConnectionPool::Working() {
  for (HttpConnection& connection : connections_) {
    if (connection.state() == ConnectionState::kWorking) return &connection;
  }
  return nullptr;
}

bool ConnectionPool::HasResponseInProgress() const {
  return std::any_of(connections_.begin(), connections_.end(), [](const HttpConnection& client) {
    return client.state() != ConnectionState::kReceiving &&
           client.state() != ConnectionState::kDraining;
  });
}

void ConnectionPool::Prune(Time now) {
  for (HttpConnection& connection : connections_) {
    const bool timed_out =
        connection.state() == ConnectionState::kDraining && now - connection.since() > kIdleTimeout;
    if ((timed_out || connection.sent_too_much()) && !connection.finished()) connection.Drop();
  }
  connections_.remove_if([](const HttpConnection& client) { return client.finished(); });
  if (!full()) return;
  // A scrape that waits for the server is not to blame, and its turn comes soon.
  DropOldest(now, [](const HttpConnection& client) {
    return client.state() == ConnectionState::kQueued ? client.low_priority()
                                                      : client.state() != ConnectionState::kWorking;
  });
}

HttpConnection* ConnectionPool::NextQueued() {
  HttpConnection* first_low_priority = nullptr;
  for (HttpConnection& connection : connections_) {
    if (connection.state() != ConnectionState::kQueued) continue;
    if (!connection.low_priority()) return &connection;
    if (first_low_priority == nullptr) first_low_priority = &connection;
  }
  return first_low_priority;
}

bool ConnectionPool::MakeRoomForBody(Time now) {
  while (BodyBytes() >= kMaxBodyBytes) {
    if (!DropOldest(now, [](const HttpConnection& client) { return client.body() != nullptr; })) {
      return false;
    }
  }
  return true;
}

bool ConnectionPool::DropOldest(Time now, bool (*may_drop)(const HttpConnection&)) {
  auto oldest = connections_.end();
  for (auto client = connections_.begin(); client != connections_.end(); ++client) {
    if (may_drop(*client) && (oldest == connections_.end() || client->since() < oldest->since())) {
      oldest = client;
    }
  }
  if (oldest == connections_.end() || now - oldest->since() < grace_) return false;
  oldest->Drop();
  if (oldest->finished()) connections_.erase(oldest);
  return true;
}

// A body that several clients share counts once.
size_t ConnectionPool::BodyBytes() const {
  std::set<const std::string*> counted;
  size_t bytes = 0;
  for (const HttpConnection& connection : connections_) {
    const std::shared_ptr<const std::string> body = connection.body();
    if (body && counted.insert(body.get()).second) bytes += body->capacity();
  }
  return bytes;
}

}  // namespace accelstat
