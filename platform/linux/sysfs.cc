#include "platform/linux/sysfs.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "metrics/source.h"
#include "platform/linux/board_files.h"

namespace accelstat {
namespace {

template <typename Reader>
absl::StatusOr<std::string> ReadRootProperty(std::string_view property, Reader read) {
  absl::Status failure = absl::NotFoundError("this machine has no device tree");
  // The second folder is an absolute link to the first, and would lead out of a --rootfs.
  for (const char* folder : {"/sys/firmware/devicetree/base/", "/proc/device-tree/"}) {
    absl::StatusOr<std::string> value = read(absl::StrCat(folder, property));
    if (value.ok()) return value;
    KeepWorst(failure, value.status());
  }
  return failure;
}

}  // namespace

std::vector<ClassDevice> ListClassDevices(Os& os, const std::string& parent,
                                          std::string_view prefix, absl::Status& failure,
                                          std::string_view name_file) {
  const absl::StatusOr<std::vector<std::string>> entries = ListNumbered(os, parent, prefix);
  KeepWorst(failure, entries.status());
  std::vector<ClassDevice> devices;
  for (const std::string& entry : OrEmpty(entries)) {
    const std::string folder = absl::StrCat(parent, "/", entry);
    const absl::StatusOr<std::string> name = ReadWord(os, absl::StrCat(folder, "/", name_file));
    KeepWorst(failure, name.status());
    if (name.ok()) devices.push_back({folder, *name});
  }
  return devices;
}

absl::StatusOr<std::vector<std::string>> FindBySuffix(
    Os& os, const std::string& folder, const std::vector<std::string_view>& suffixes) {
  absl::StatusOr<std::vector<std::string>> names = os.List(folder);
  if (!names.ok()) return names;
  std::sort(names->begin(), names->end());
  std::vector<std::string> paths;
  for (const std::string_view suffix : suffixes) {
    for (const std::string& name : *names) {
      if (name.ends_with(suffix)) paths.push_back(absl::StrCat(folder, "/", name));
    }
  }
  if (!paths.empty()) return paths;
  return absl::NotFoundError(absl::StrCat(folder, " has no *", absl::StrJoin(suffixes, " or *")));
}

absl::StatusOr<Clock> ReadDevfreq(Os& os, const std::string& folder) {
  constexpr uint64_t kMaxHertz = 20'000'000'000;
  const absl::StatusOr<uint64_t> hertz = ReadNumber(os, folder + "/cur_freq", kMaxHertz);
  if (!hertz.ok()) return hertz.status();
  if (*hertz == 0) return absl::NotFoundError(folder + " has had no frequency set yet");
  Clock clock{.hertz = static_cast<double>(*hertz)};
  const std::string steps = OrEmpty(ReadFile(os, folder + "/available_frequencies"));
  for (const uint64_t step : ParseNumbers(steps)) {
    if (step > kMaxHertz) continue;
    clock.max_hertz = std::max(clock.max_hertz.value_or(0), static_cast<double>(step));
  }
  return clock;
}

absl::StatusOr<std::string> ReadDeviceTreeCompatible(Os& os) {
  return ReadRootProperty("compatible", [&](const auto& path) { return ReadFile(os, path); });
}

absl::StatusOr<std::string> ReadDeviceTreeModel(Os& os) {
  return ReadRootProperty("model", [&](const auto& path) { return ReadWord(os, path); });
}

}  // namespace accelstat
