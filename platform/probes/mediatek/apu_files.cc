#include "platform/probes/mediatek/apu_files.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "metrics/readings.h"
#include "metrics/source.h"
#include "platform/os/files.h"
#include "platform/probes/mediatek/sources.h"

namespace accelstat::mediatek {

absl::StatusOr<Gauges> ReadQueues(Os& os) {
  constexpr std::pair<const char*, const char*> kQueues[] = {
      {"dla", "mdla"}, {"dsp", "vpu"}, {"dma", "edma"}};
  Gauges depths;
  absl::Status failure;
  for (const auto& [file, engine] : kQueues) {
    const absl::StatusOr<uint64_t> depth =
        ReadNumber(os, absl::StrCat("/sys/class/misc/apusys/queue/", file, "_task_num"), 100'000);
    KeepWorst(failure, depth.status());
    if (depth.ok()) depths[engine] = static_cast<double>(*depth);
  }
  if (depths.empty()) return failure;
  return depths;
}

absl::StatusOr<std::vector<std::string>> FindCaps(Os& os) {
  return FindEnding(os, "/sys/class/devfreq",
                    {":mdla_devfreq", ":mdla-devfreq", ":vpu_devfreq", ":vpu-devfreq"});
}

absl::Status ReadCaps(Os& os, const std::vector<std::string>& folders, DeviceReading& device) {
  absl::Status failure;
  for (const std::string& folder : folders) {
    const absl::StatusOr<Clock> cap = ReadDevfreq(os, folder);
    KeepWorst(failure, cap.status());
    if (!cap.ok()) continue;
    device.clocks.push_back({.name = absl::StrContains(BaseName(folder), "mdla") ? "mdla" : "vpu",
                             .max_hertz = cap->max_hertz,
                             .limit_hertz = cap->hertz});
    if (cap->max_hertz) device.throttled["thermal"] |= cap->hertz < cap->max_hertz;
  }
  return failure;
}

absl::StatusOr<Gauges> AskTrueClocks(Os& os) {
  constexpr char kPath[] = "/sys/kernel/debug/apusys/power";
  constexpr std::pair<const char*, const char*> kPlls[] = {{"PLL_MDLA", "mdla"},
                                                           {"PLL_VPU", "vpu"}};
  if (absl::Status status = os.Write(kPath, "curr_status 0"); !status.ok()) return status;
  const absl::StatusOr<std::string> text = ReadFile(os, kPath);
  if (!text.ok()) return text.status();
  Gauges hertz;
  for (const auto& [pll, engine] : kPlls) {
    // PLL_MDLA : opp 0 , 900000(kHz)
    const std::string_view value = FindValue(*text, pll, ':').value_or("");
    const std::optional<uint64_t> kilohertz = NumberAfter(value, ",");
    if (value.ends_with("(kHz)") && kilohertz > 0U && *kilohertz < 10'000'000) {
      hertz[engine] = static_cast<double>(*kilohertz) * 1e3;
    }
  }
  if (hertz.empty()) return Unparsed(kPath, *text);
  return hertz;
}

absl::StatusOr<std::string> FindRemoteProcessor(Os& os) {
  constexpr char kFolder[] = "/sys/class/remoteproc";
  for (const std::string& name : OrEmpty(ListNumbered(os, kFolder, "remoteproc"))) {
    const std::string folder = absl::StrCat(kFolder, "/", name);
    const std::string word = OrEmpty(ReadWord(os, folder + "/name"));
    if (word == "apu" || word.ends_with(".apu")) return folder;
  }
  return absl::NotFoundError("no remote processor is named apu");
}

absl::StatusOr<bool> ReadIsRunning(Os& os, const std::string& folder) {
  const absl::StatusOr<std::string> state = ReadWord(os, folder + "/state");
  if (!state.ok()) return state.status();
  // The words of remoteproc_sysfs.c.
  if (*state == "running" || *state == "attached") return true;
  if (*state == "offline" || *state == "suspended" || *state == "crashed") return false;
  return Unparsed(folder + "/state", *state);
}

absl::StatusOr<Count> ReadInterrupts(Os& os) {
  const absl::StatusOr<std::string> text = ReadFile(os, "/proc/interrupts", kLargeFileBytes);
  if (!text.ok()) return text.status();
  for (const std::string_view line : absl::StrSplit(*text, '\n')) {
    if (!line.ends_with("pu-remoteproc") && !line.ends_with(".apu")) continue;
    // Its number, a count for each CPU, and then words.
    Count count{.time = os.Now(), .rule = {.max_per_second = 1e6, .restarts = true}};
    for (const std::string_view word :
         absl::StrSplit(line.substr(line.find(':') + 1), ' ', absl::SkipEmpty())) {
      const std::optional<uint32_t> on_cpu = ParseInteger<uint32_t>(word);
      if (!on_cpu) break;
      count.raw += *on_cpu;
    }
    return count;
  }
  return absl::NotFoundError("/proc/interrupts has no line for it");
}

}  // namespace accelstat::mediatek
