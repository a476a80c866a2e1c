#include "exporter/http/tls.h"

namespace accelstat {

absl::StatusOr<TlsContext> OpenTlsContext(const std::string& /*certificate_path*/,
                                          const std::string& /*key_path*/, const Warn& /*warn*/) {
  return NoTlsError();
}

}  // namespace accelstat
