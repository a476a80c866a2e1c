#include "platform/probes/nvidia/nvml.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "metrics/source.h"
#include "platform/probes/nvidia/nvml_api.h"

namespace accelstat::nvidia {
namespace {

constexpr absl::Duration kRetryOpenAfter = absl::Seconds(5);

// Without persistence mode, NVML takes a second or two to start each GPU.
constexpr absl::Duration kLongestStart = absl::Seconds(15);

constexpr char kReadDriverLog[] = "Look for the driver's complaints: sudo dmesg | grep NVRM";

struct Meaning {
  uint64_t error;
  absl::StatusCode code;
  std::string_view cause;
  std::string_view cure;
};

constexpr Meaning kMeanings[] = {
    {nvml::kNotSupported, absl::StatusCode::kUnimplemented, "not supported by this GPU", ""},
    {nvml::kFunctionNotFound, absl::StatusCode::kUnimplemented, "missing from this NVML",
     "Install a newer NVIDIA driver."},
    {nvml::kNoPermission, absl::StatusCode::kPermissionDenied, "permission denied",
     "Run as root. Under MIG, a container must be privileged and have "
     "NVIDIA_MIG_MONITOR_DEVICES=all."},
    {nvml::kNotFound, absl::StatusCode::kNotFound, "NVML does not see this GPU",
     "In a container, set NVIDIA_VISIBLE_DEVICES=all."},
    {nvml::kBlockedByOs, absl::StatusCode::kPermissionDenied, "access to the GPU is blocked",
     "Give the container or the service access to /dev/nvidia*."},
    {nvml::kInsufficientSize, absl::StatusCode::kUnavailable, "the list kept growing", ""},
    {nvml::kDriverNotLoaded, absl::StatusCode::kUnavailable, "the driver cannot be reached",
     "Check that /dev/nvidiactl exists. Running nvidia-smi once as root creates it."},
    {nvml::kGpuIsLost, absl::StatusCode::kUnavailable, "the GPU has fallen off the bus",
     "Reset the GPU or reboot. For the cause: sudo dmesg | grep Xid"},
    {nvml::kResetRequired, absl::StatusCode::kUnavailable, "the GPU needs a reset",
     "Reset the GPU or reboot. For the cause: sudo dmesg | grep Xid"},
    {nvml::kVersionMismatch, absl::StatusCode::kUnavailable,
     "the library's version differs from that of the loaded driver",
     "Reboot, or reload the driver's modules. /proc/driver/nvidia/version names the loaded one."},
    {nvml::kUnknownError, absl::StatusCode::kUnknown, "unknown error",
     "A container can lose its GPUs at a systemctl daemon-reload: restart it. Otherwise: "
     "sudo dmesg | grep NVRM"},
};

Reply Interpret(uint64_t error, std::string_view call) {
  for (const Meaning& meaning : kMeanings) {
    if (meaning.error != error) continue;
    return {.status = absl::Status(meaning.code, absl::StrCat(call, ": ", meaning.cause)),
            .cure = std::string(meaning.cure),
            .error = error};
  }
  return {.status = absl::UnknownError(absl::StrCat(call, ": error ", error)),
          .cure = kReadDriverLog,
          .error = error};
}

}  // namespace

Source Reply::ToSource(std::string name, std::string_view gives, const std::string& bus_id) const {
  Source source = Diagnose(std::move(name), status, {gives}, bus_id);
  source.cure = cure;
  return source;
}

Reply Absent(std::string_view cause, std::string_view cure) {
  return {absl::NotFoundError(cause), std::string(cure)};
}

Reply Ask(Os& os, const LibraryTopic& topic, const std::string& bus_id,
          std::vector<std::string> keys) {
  absl::StatusOr<ValueTree> response = os.Query({topic, bus_id, std::move(keys)});
  if (!response.ok()) return {response.status(), kReadDriverLog};
  if (const std::optional<uint64_t> error = (*response)["error"].count()) {
    return Interpret(*error, (*response)["call"].text());
  }
  return {.value = *std::move(response)};
}

std::optional<double> RatioOf(const ValueTree& percent) {
  const std::optional<double> value = percent.number();
  if (!value || *value < 0 || *value > 100) return std::nullopt;
  return *value / 100;
}

Connection::Connection(Os& os, const std::string& path) : os_(os), paths_{path} {
  if (path.empty()) paths_ = {"libnvidia-ml.so.1", "/usr/lib/wsl/lib/libnvidia-ml.so.1"};
}

const Reply& Connection::Open() {
  const Instant now = os_.Now();
  const bool under_way = opened_ && absl::IsDeadlineExceeded(opened_->status);
  if (opened_ && !under_way && (opened_->ok() || now - last_attempt_ < kRetryOpenAfter)) {
    return *opened_;
  }
  if (!under_way) first_attempt_ = now;
  last_attempt_ = now;
  may_be_open_ = true;
  Reply& reply = opened_.emplace(Ask(os_, nvml::kOpen, "", paths_));
  if (reply.ok()) ++epoch_;
  if (reply.error == 0 && reply.unsupported()) {
    reply.cure =
        "Use a dynamically linked build: the .deb, the glibc image, or one built from source.";
  } else if (absl::IsNotFound(reply.status)) {
    reply.cure =
        "Install the driver's libnvidia-ml.so.1, or give its path with --nvml. A container gets "
        "it from NVIDIA's Container Toolkit: docker run --gpus=all";
  }
  return reply;
}

Reply Connection::Close() {
  opened_.reset();
  if (!may_be_open_) return {};
  const Reply reply = Ask(os_, nvml::kClose);
  may_be_open_ = absl::IsDeadlineExceeded(reply.status);
  return may_be_open_ ? reply : Reply();
}

bool Connection::IsStarting(const Reply& reply) const {
  return absl::IsDeadlineExceeded(reply.status) && os_.Now() - first_attempt_ < kLongestStart;
}

}  // namespace accelstat::nvidia
