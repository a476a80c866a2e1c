#include "exporter/cli/security_flags.h"

#include "exporter/cli/arguments.h"
#include "exporter/cli/output.h"
#include "gflags/gflags.h"
#include "util/status.h"

DEFINE_string(tls_cert, "", "Serve HTTPS with this certificate and its chain, in PEM form.");
DEFINE_string(tls_key, "", "The certificate's private key, in PEM form.");
DEFINE_string(token_file, "", "Answer only requests that have the bearer token in this file.");

namespace accelstat {
namespace {

// As from `--token_file=$UNSET`, which must not leave the server open.
absl::Status CheckNoneIsEmpty() {
  for (const char* name : {"tls_cert", "tls_key", "token_file"}) {
    const gflags::CommandLineFlagInfo flag = gflags::GetCommandLineFlagInfoOrDie(name);
    if (!flag.is_default && flag.current_value.empty()) return BadFlag(name, "it must name a file");
  }
  return absl::OkStatus();
}

absl::Status OpenTokenIfNamed(std::shared_ptr<TokenFile>& token) {
  return FLAGS_token_file.empty() ? absl::OkStatus()
                                  : Store(OpenTokenFile(FLAGS_token_file, Say), token);
}

}  // namespace

std::vector<FlagUse> WithServerSecurityFlags(std::vector<FlagUse> own) {
  own.insert(own.end(), {{"tls_cert", "FILE"}, {"tls_key", "FILE"}, {"token_file", "FILE"}});
  return own;
}

std::vector<FlagUse> WithClientSecurityFlags(std::vector<FlagUse> own) {
  own.insert(
      own.end(),
      {{"tls_cert", "FILE", nullptr, "The certificate to trust at --url, or its authority's."},
       {"token_file", "FILE", nullptr, "The file with the bearer token for --url."}});
  return own;
}

absl::StatusOr<ServerSecurity> ServerSecurityFromFlags() {
  absl::Status status = CheckNoneIsEmpty();
  if (status.ok() && FLAGS_tls_cert.empty() != FLAGS_tls_key.empty()) {
    status = absl::InvalidArgumentError("--tls_cert and --tls_key go only together");
  }
  ServerSecurity security;
  if (status.ok() && !FLAGS_tls_cert.empty()) {
    status = Store(OpenTlsContext(FLAGS_tls_cert, FLAGS_tls_key, Say), security.tls);
  }
  if (status.ok()) status = OpenTokenIfNamed(security.token);
  if (!status.ok()) return status;
  return security;
}

absl::StatusOr<Credentials> CredentialsFromFlags() {
  Credentials credentials{.trusted_path = FLAGS_tls_cert};
  absl::Status status = CheckNoneIsEmpty();
  if (status.ok()) status = OpenTokenIfNamed(credentials.token);
  if (!status.ok()) return status;
  return credentials;
}

}  // namespace accelstat
