// The --tls_* flags and --token_file, for a server and for its clients.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "exporter/http/client.h"
#include "exporter/http/tls.h"
#include "exporter/http/token.h"

namespace accelstat {

// A member is null if its flag is not set.
struct ServerSecurity {
  TlsContext tls;
  std::shared_ptr<TokenFile> token;
};
absl::StatusOr<ServerSecurity> ServerSecurityFromFlags();

absl::StatusOr<Credentials> CredentialsFromFlags();

// If --token_file is a folder, sets the token to its file HOST:PORT, or else HOST, if either
// exists.
absl::Status UseMachinesToken(const Url& url, Credentials& credentials);

}  // namespace accelstat
