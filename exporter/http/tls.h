// TLS with OpenSSL. A build without TLS has only OpenTlsContext, which then fails.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "exporter/http/secret_files.h"

namespace accelstat {

inline absl::Status NoTlsError() {
  return absl::UnimplementedError("this accelstat was built without TLS (-DACCELSTAT_TLS=OFF)");
}

// A server's SSL_CTX. Each handshake uses the latest valid contents of the two files.
using TlsContext = std::shared_ptr<void>;
absl::StatusOr<TlsContext> OpenTlsContext(const std::string& certificate_path,
                                          const std::string& key_path, const Warn& warn);

// Makes a client's SSL_CTX accept only a certificate for `host`, a name or an IP address.
absl::Status SetUpClientContext(void* client_context, const std::string& host);

// Returns the text of a PEM file, if it holds at least one certificate and no damaged one.
absl::StatusOr<std::string> ReadCertificates(const std::string& path);

std::string DescribeOpenSslError(uint64_t error);

}  // namespace accelstat
