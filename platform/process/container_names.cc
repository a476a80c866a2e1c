#include "platform/process/container_names.h"

#include <simdjson.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "metrics/source.h"
#include "platform/os/files.h"

namespace accelstat {
namespace {

constexpr size_t kShortIdDigits = 12;
constexpr size_t kMaxNameBytes = 255;

// Searches the links `<pod>_<namespace>_<container>-<id>.log`. The kubelet truncates a name to 255
// bytes, which can cut off the end of the id.
absl::StatusOr<ProcessLabels> FindInContainerLogs(Os& os, std::string_view id) {
  constexpr size_t kMinDigits = 6;
  const absl::StatusOr<std::vector<std::string>> names = os.List("/var/log/containers");
  if (!names.ok()) return names.status();
  for (const std::string& name : *names) {
    const std::string_view stem = absl::StripSuffix(name, ".log");
    const size_t dash = stem.rfind('-');
    const std::string_view digits = stem.substr(dash + 1);
    if (digits.size() < kMinDigits || !id.starts_with(digits)) continue;
    const std::vector<std::string> parts = absl::StrSplit(stem.substr(0, dash), '_');
    if (parts.size() != 3) continue;
    return ProcessLabels{.kubernetes_namespace = parts[1], .pod = parts[0], .container = parts[2]};
  }
  return absl::NotFoundError("/var/log/containers does not list the container");
}

// Searches the folders `<namespace>_<pod>_<uid>`, which hold a folder for each container.
absl::StatusOr<ProcessLabels> FindInPodLogs(Os& os, std::string_view uid) {
  const absl::StatusOr<std::vector<std::string>> names = os.List("/var/log/pods");
  if (!names.ok()) return names.status();
  for (const std::string& name : *names) {
    const std::vector<std::string> parts = absl::StrSplit(name, '_');
    if (parts.size() != 3 || parts[2] != uid) continue;
    const std::vector<std::string> containers = OrEmpty(os.List("/var/log/pods/" + name));
    return ProcessLabels{.kubernetes_namespace = parts[0],
                         .pod = parts[1],
                         .container = containers.size() == 1 ? containers.front() : ""};
  }
  return absl::NotFoundError("/var/log/pods does not list the pod");
}

absl::StatusOr<std::string> ReadJsonText(Os& os, const std::string& path, std::string_view key) {
  const absl::StatusOr<std::string> json = ReadFile(os, path, kLargeFileBytes);
  if (!json.ok()) return json.status();
  simdjson::dom::parser parser;
  std::string_view text;
  if (parser.parse(*json)[key].get(text) != simdjson::SUCCESS || text.size() > kMaxNameBytes ||
      absl::StripPrefix(text, "/").empty()) {
    return ParseError(path, absl::StrCat("the file has no ", key));
  }
  return std::string(text);
}

absl::StatusOr<std::string> FindInDocker(Os& os, std::string_view id) {
  const std::string root =
      ReadJsonText(os, "/etc/docker/daemon.json", "data-root").value_or("/var/lib/docker");
  const std::string file = absl::StrCat("/containers/", id, "/config.v2.json");
  absl::StatusOr<std::string> name = ReadJsonText(os, root + file, "Name");
  if (absl::IsNotFound(name.status())) {
    auto in_snap = ReadJsonText(os, "/var/snap/docker/common/var-lib-docker" + file, "Name");
    if (!absl::IsNotFound(in_snap.status())) name = std::move(in_snap);
  }
  if (!name.ok()) return name;
  return std::string(absl::StripPrefix(*name, "/"));
}

}  // namespace

void ContainerNames::LookUp(Os& os, const ContainerId& container, Entry& entry) {
  entry.failure = absl::OkStatus();
  const auto found = [&](const absl::Status& status) {
    KeepWorst(entry.failure, status);
    return status.ok();
  };
  entry.complete =
      !container.id.empty() && found(Store(FindInContainerLogs(os, container.id), entry.names));
  if (entry.complete) return;
  if (container.pod_uid.empty()) {
    entry.complete = found(Store(FindInDocker(os, container.id), entry.names.container));
  } else if (found(Store(FindInPodLogs(os, container.pod_uid), entry.names))) {
    // The container's link may yet turn up, but a pod's sandbox never has one.
    entry.failure = absl::OkStatus();
    entry.retry = RateLimiter(absl::Seconds(entry.names.container.empty() ? 2 : 30));
    entry.retry.Due(os.Now());
  }
}

void ContainerNames::Label(Os& os, const ContainerId& container, ProcessLabels& labels) {
  const Instant now = os.Now();
  if (expiry_.Due(now)) {
    std::erase_if(entries_,
                  [&](const auto& entry) { return now - entry.second.used > kRetention; });
  }
  if (container.empty()) return;
  Entry& entry = entries_[container.id + container.pod_uid];
  entry.used = now;
  if (!entry.complete && entry.retry.Due(now)) LookUp(os, container, entry);
  labels.kubernetes_namespace = entry.names.kubernetes_namespace;
  labels.pod = entry.names.pod;
  labels.container = entry.names.container;
  // A name guessed from the pod's only log folder does not apply to the pod's sandbox, nor to a
  // process outside any container.
  const bool guess_is_wrong =
      !entry.complete && (labels.process == "pause" || container.id.empty());
  if (labels.container.empty() || guess_is_wrong)
    labels.container = container.id.substr(0, kShortIdDigits);
}

std::optional<Source> ContainerNames::Diagnosis() const {
  if (entries_.empty()) return std::nullopt;
  // A container that has ended is no longer looked up, so its failure is out of date.
  constexpr absl::Duration kEndedAfter = absl::Seconds(30);
  Instant latest = -absl::InfiniteDuration();
  for (const auto& [key, entry] : entries_) latest = std::max(latest, entry.used);
  absl::Status worst;
  for (const auto& [key, entry] : entries_) {
    if (!entry.complete && latest - entry.used <= kEndedAfter) KeepWorst(worst, entry.failure);
  }
  return Diagnose(
      "container names", worst,
      {"the kubelet's log folders or Docker's files",
       "A short id is shown instead. In a container, mount the host's /var/log, or for Docker "
       "its /var/lib/docker/containers, under --rootfs."});
}

}  // namespace accelstat
