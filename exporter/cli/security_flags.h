// --tls_cert, --tls_key and --token_file, for a server and for its clients.
#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "exporter/cli/command.h"
#include "exporter/http/client.h"
#include "exporter/http/tls.h"
#include "exporter/http/token.h"

namespace accelstat {

// Each gives `own`, followed by the flags of that side.
std::vector<FlagUse> WithServerSecurityFlags(std::vector<FlagUse> own);
std::vector<FlagUse> WithClientSecurityFlags(std::vector<FlagUse> own);

// Either may be null.
struct ServerSecurity {
  TlsContext tls;
  std::shared_ptr<TokenFile> token;
};
absl::StatusOr<ServerSecurity> ServerSecurityFromFlags();

absl::StatusOr<Credentials> CredentialsFromFlags();

}  // namespace accelstat
