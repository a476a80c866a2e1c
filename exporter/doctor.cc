#include "exporter/cli/output.h"
#include "exporter/cli/sampling_flags.h"
#include "exporter/cli/stop_signals.h"
#include "exporter/commands.h"
#include "exporter/terminal/diagnosis.h"

namespace accelstat {
namespace {

absl::Status Doctor() {
  const StopSignals signals(/*pass_on=*/true);
  const absl::StatusOr<std::unique_ptr<Sampler>> sampler = SamplerFromFlags();
  if (!sampler.ok()) return sampler.status();
  return Print(RenderDiagnosis(*(*sampler)->SampleOnceStarted(), OutputCharset()));
}

}  // namespace

CliCommand DoctorCommand() {
  return {.name = "doctor",
          .summary = "Say what can be read here, what cannot, why, and the cure.",
          .flags = WithSourceFlags({}),
          .examples = {"accelstat doctor", "accelstat doctor --rootfs=/host"},
          .run = Doctor};
}

}  // namespace accelstat
