// TLS, on OpenSSL. In a build without it, each of these fails and says so.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "exporter/http/client.h"
#include "exporter/http/secret_files.h"

namespace accelstat {

// An SSL_CTX for a server, which takes the files' latest good contents for each handshake.
using TlsContext = std::shared_ptr<void>;
absl::StatusOr<TlsContext> OpenTlsContext(const std::string& certificate_path,
                                          const std::string& key_path, const Complain& complain);

// Sends `request`, and returns all that comes back until the server closes, or a little over
// `max_bytes`. The server must have a certificate for the URL's host that is in, or is signed by
// one in, the file `trusted_path`, or without that by one that the system trusts.
absl::StatusOr<std::string> ExchangeOverTls(const Url& url, const std::string& trusted_path,
                                            const std::string& request, size_t max_bytes);

}  // namespace accelstat
