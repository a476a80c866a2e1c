#include "exporter/http/tls.h"

namespace accelstat {
namespace {

absl::Status NoTls() {
  return absl::UnimplementedError("this accelstat was built without TLS (-DACCELSTAT_TLS=OFF)");
}

}  // namespace

absl::StatusOr<TlsContext> OpenTlsContext(const std::string& /*certificate_path*/,
                                          const std::string& /*key_path*/,
                                          const Complain& /*complain*/) {
  return NoTls();
}

absl::StatusOr<std::string> ExchangeOverTls(const Url& /*url*/, const std::string& /*trusted_path*/,
                                            const std::string& /*request*/, size_t /*max_bytes*/) {
  return NoTls();
}

}  // namespace accelstat
