// TLS with OpenSSL. A build without TLS has only the server's functions, and OpenTlsContext fails.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "exporter/http/secret_files.h"

struct bufferevent;
struct event_base;

namespace accelstat {

inline absl::Status NoTlsError() {
  return absl::UnimplementedError("this accelstat was built without TLS (-DACCELSTAT_TLS=OFF)");
}

struct TlsFiles {
  std::string certificate;
  std::string key;
  std::string client_authorities;  // Empty if clients need no certificate.
};

// A server's SSL_CTX. Each handshake uses the latest valid contents of the files.
using TlsContext = std::shared_ptr<void>;
absl::StatusOr<TlsContext> OpenTlsContext(const TlsFiles& paths, const Warn& warn);

// Returns the stream for a new connection of the server, or null for lack of memory.
bufferevent* NewTlsStream(event_base* base, const TlsContext& context);

// Returns an error if the server asked for a certificate, and got no valid one. The handshake
// succeeds either way, because a kubelet has no certificate for its health checks.
absl::Status CheckClientCertificate(bufferevent* stream);

// Tells the client that the response is complete. Does nothing on a stream without TLS.
void EndTls(bufferevent* stream);

// Makes a client's SSL_CTX accept only a certificate for `host`, a name or an IP address.
absl::Status SetUpClientContext(void* client_context, const std::string& host);

// Makes a client's SSL_CTX present this certificate.
absl::Status UseClientCertificate(void* client_context, const std::string& certificate_path,
                                  const std::string& key_path);

// Returns the text of a PEM file, if it holds at least one certificate and no damaged one.
absl::StatusOr<std::string> ReadCertificates(const std::string& path);

std::string DescribeOpenSslError(uint64_t error);

}  // namespace accelstat
