#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "exporter/cli/arguments.h"
#include "exporter/cli/output.h"
#include "exporter/cli/sampling_flags.h"
#include "exporter/cli/security_flags.h"
#include "exporter/commands/change_log.h"
#include "exporter/commands/commands.h"
#include "exporter/http/routes.h"
#include "exporter/http/server.h"
#include "gflags/gflags.h"
#include "platform/os/stop_signals.h"
#include "platform/sampler/sample_loop.h"

DEFINE_string(
    listen, "127.0.0.1:10137",
    "The address to listen on. :PORT means all interfaces. Also called --web.listen-address.");

namespace accelstat {
namespace {

absl::Status Serve(const Operands& /*operands*/) {
  const absl::StatusOr<ListenAddress> address = ParseListenAddress(FLAGS_listen);
  if (!address.ok()) return BadFlag("listen", address.status().message());
  const absl::StatusOr<ServerSecurity> security = ServerSecurityFromFlags();
  if (!security.ok()) return security.status();
  const StopSignals signals(/*pass_on=*/false);
  absl::StatusOr<std::unique_ptr<Sampler>> sampler = SamplerFromFlags();
  if (!sampler.ok()) return sampler.status();

  PageHistory history((*sampler)->interval());
  ChangeLog changes;
  SampleLoop loop(*std::move(sampler), [&](const Snapshot& snapshot) {
    history.Add(snapshot);
    changes.Add(snapshot);
  });
  Routes routes(loop, history, security->token);
  absl::StatusOr<std::unique_ptr<HttpServer>> server = HttpServer::Listen(
      *address, security->tls, [&](const Request& request) { return routes.Answer(request); });
  if (!server.ok()) return server.status();
  PrintMessage(absl::StrCat("serving ", security->tls ? "https://" : "http://",
                            address->host.empty() ? "0.0.0.0" : address->host, ":",
                            (*server)->port(), "/metrics, and a live page at /"));
  changes.StartPrinting();

  (*server)->ServeUntilReadable(signals.descriptor());
  loop.RequestStop();
  (*server)->Finish();
  return absl::OkStatus();
}

}  // namespace

CliCommand ServeCommand() {
  return {.name = "serve",
          .summary = "Serve /metrics for Prometheus, and a live page at /.",
          .flags = WithSamplingFlags({{"listen", "HOST:PORT"},
                                      {"tls_cert", "FILE"},
                                      {"tls_key", "FILE"},
                                      {"tls_client_ca", "FILE"},
                                      {"token_file", "FILE"}}),
          .examples = {"accelstat serve", "sudo accelstat serve --listen=:10137 --watch=ollama"},
          .run = Serve};
}

}  // namespace accelstat
