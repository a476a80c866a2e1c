#include "exporter/cli/security_flags.h"

#include <sys/stat.h>

#include "absl/strings/str_cat.h"
#include "exporter/cli/arguments.h"
#include "exporter/cli/output.h"
#include "gflags/gflags.h"
#include "util/status.h"

DEFINE_string(tls_cert, "", "Serve HTTPS with this certificate and its chain, in PEM format.");
DEFINE_string(tls_key, "", "The certificate's private key, in PEM format.");
DEFINE_string(tls_client_ca, "",
              "Require a client certificate that an authority in this file signed.");
DEFINE_string(tls_client_cert, "", "The client certificate to present to --url, in PEM format.");
DEFINE_string(tls_client_key, "", "The client certificate's key, if that is in another file.");
DEFINE_string(token_file, "", "Require the bearer token in this file on every request.");

namespace accelstat {
namespace {

// Rejects an empty value, as from `--token_file=$UNSET`, which would leave the server unprotected.
absl::Status CheckNoneIsEmpty() {
  for (const char* name : {"tls_cert", "tls_key", "tls_client_ca", "tls_client_cert",
                           "tls_client_key", "token_file"}) {
    const gflags::CommandLineFlagInfo flag = gflags::GetCommandLineFlagInfoOrDie(name);
    if (!flag.is_default && flag.current_value.empty())
      return BadFlag(name, "expected a file name");
  }
  return absl::OkStatus();
}

absl::Status OpenTokenIfSet(std::shared_ptr<TokenFile>& token) {
  return FLAGS_token_file.empty() ? absl::OkStatus()
                                  : Store(OpenTokenFile(FLAGS_token_file, PrintMessage), token);
}

bool TokenFileIsFolder() {
  struct stat info {};
  return stat(FLAGS_token_file.c_str(), &info) == 0 && S_ISDIR(info.st_mode);
}

}  // namespace

absl::StatusOr<ServerSecurity> ServerSecurityFromFlags() {
  absl::Status status = CheckNoneIsEmpty();
  if (status.ok() && FLAGS_tls_cert.empty() != FLAGS_tls_key.empty()) {
    status = absl::InvalidArgumentError("--tls_cert and --tls_key must be used together");
  }
  if (status.ok() && FLAGS_tls_cert.empty() && !FLAGS_tls_client_ca.empty()) {
    status = absl::InvalidArgumentError("--tls_client_ca needs --tls_cert and --tls_key");
  }
  ServerSecurity security;
  if (status.ok() && !FLAGS_tls_cert.empty()) {
    const TlsFiles files{FLAGS_tls_cert, FLAGS_tls_key, FLAGS_tls_client_ca};
    status = Store(OpenTlsContext(files, PrintMessage), security.tls);
  }
  if (status.ok()) status = OpenTokenIfSet(security.token);
  if (!status.ok()) return status;
  return security;
}

absl::StatusOr<Credentials> CredentialsFromFlags() {
  Credentials credentials{
      .trusted_path = FLAGS_tls_cert,
      .certificate_path = FLAGS_tls_client_cert,
      .key_path = FLAGS_tls_client_key.empty() ? FLAGS_tls_client_cert : FLAGS_tls_client_key};
  absl::Status status = CheckNoneIsEmpty();
  if (status.ok() && FLAGS_tls_client_cert.empty() && !FLAGS_tls_client_key.empty()) {
    status = absl::InvalidArgumentError("--tls_client_key needs --tls_client_cert");
  }
  if (status.ok() && !TokenFileIsFolder()) status = OpenTokenIfSet(credentials.token);
  if (!status.ok()) return status;
  return credentials;
}

absl::Status UseMachinesToken(const Url& url, Credentials& credentials) {
  if (!TokenFileIsFolder()) return absl::OkStatus();
  const std::string of_host = absl::StrCat(FLAGS_token_file, "/", url.host);
  for (const std::string& path : {absl::StrCat(of_host, ":", url.port), of_host}) {
    absl::Status status = Store(OpenTokenFile(path, PrintMessage), credentials.token);
    if (!absl::IsNotFound(status)) return status;
  }
  credentials.why_no_token = absl::StrCat("the folder ", FLAGS_token_file, " has no file named ",
                                          url.host, ":", url.port, " or ", url.host);
  return absl::OkStatus();
}

}  // namespace accelstat
