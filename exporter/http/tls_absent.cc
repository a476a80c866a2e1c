#include "exporter/http/tls.h"

namespace accelstat {

absl::StatusOr<TlsContext> OpenTlsContext(const TlsFiles& /*paths*/, const Warn& /*warn*/) {
  return NoTlsError();
}

bufferevent* NewTlsStream(event_base* /*base*/, const TlsContext& /*context*/) { return nullptr; }

absl::Status CheckClientCertificate(bufferevent* /*stream*/) { return absl::OkStatus(); }

void EndTls(bufferevent* /*stream*/) {}

}  // namespace accelstat
