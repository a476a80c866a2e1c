#include "exporter/cli/arguments.h"
#include "exporter/cli/output.h"
#include "exporter/cli/output_file.h"
#include "exporter/cli/sampling_flags.h"
#include "exporter/commands/commands.h"
#include "exporter/views/table/diagnosis.h"
#include "gflags/gflags.h"
#include "platform/capture/capture_os.h"
#include "platform/capture/redaction.h"
#include "platform/os/stop_signals.h"
#include "platform/probes/registry.h"

DEFINE_string(capture, "", "Save a few seconds of raw readings, for a bug report.");

namespace accelstat {
namespace {

// The minimum is enough for two ratios. The maximum allows for a vendor tool that starts slowly.
constexpr int kMinCapturedSamples = 4;
constexpr int kMaxCapturedSamples = 15;

absl::Status SaveCapture(const std::shared_ptr<Os>& os, const StopSignals& signals) {
  if (FLAGS_capture == "-") return BadFlag("capture", "a capture cannot go to standard output");
  const std::shared_ptr<capture::CapturingOs> capturing_os = capture::MakeCapturingOs(os);
  const absl::StatusOr<std::unique_ptr<Sampler>> sampler = SamplerFromFlags(capturing_os);
  if (!sampler.ok()) return sampler.status();
  absl::StatusOr<OutputFile> file = OutputFile::Open(FLAGS_capture);
  if (!file.ok()) return file.status();

  std::shared_ptr<const Snapshot> snapshot = (*sampler)->Sample();
  for (int taken = 1; taken < (IsStarting(*snapshot) ? kMaxCapturedSamples : kMinCapturedSamples);
       ++taken) {
    if (!signals.SleepUntil(std::chrono::steady_clock::now() +
                            absl::ToChronoNanoseconds((*sampler)->interval())))
      break;
    snapshot = (*sampler)->Sample();
  }
  capture::Capture captured = capturing_os->Kept();
  captured.flags = SourceFlagValues();
  capture::Redact(ProbeSpecs(), captured);
  absl::Status status = file->Append(capture::Format(captured));
  if (status.ok()) status = Print(RenderDiagnosis(*snapshot, OutputCharset()));
  if (!status.ok()) return status;
  return Print(
      "\nCapture saved. Host and user names, serial numbers, instance ids, command lines\n"
      "and kernel addresses are redacted. The names of processes, scripts, pods and\n"
      "models are not. The file is plain text: read it before you share it.\n");
}

absl::Status Doctor(const Operands& /*operands*/) {
  const StopSignals signals(/*pass_on=*/true);
  const absl::StatusOr<std::shared_ptr<Os>> os = OsFromFlags();
  if (!os.ok()) return os.status();
  if (!FLAGS_capture.empty()) {
    return (*os)->SamplesLeft() ? BadFlag("capture", "cannot be used with --from_capture")
                                : SaveCapture(*os, signals);
  }
  const absl::StatusOr<std::unique_ptr<Sampler>> sampler = SamplerFromFlags(*os);
  if (!sampler.ok()) return sampler.status();
  while ((*sampler)->samples_left() > 1U) (*sampler)->Sample();
  return Print(RenderDiagnosis(*(*sampler)->SampleOnceStarted(), OutputCharset()));
}

}  // namespace

CliCommand DoctorCommand() {
  return {.name = "doctor",
          .summary = "List what can be read on this machine, and how to fix what cannot.",
          .flags = WithSourceFlags({{"capture", "FILE"}, {"overwrite", ""}}),
          .examples = {"accelstat doctor", "sudo accelstat doctor --capture=capture.txt",
                       "accelstat doctor --rootfs=/host"},
          .run = Doctor};
}

}  // namespace accelstat
