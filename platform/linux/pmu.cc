#include "platform/linux/pmu.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "platform/os/files.h"
#include "util/parse.h"

namespace accelstat {
namespace {

// Shifts `value` to the bits that the PMU's format file gives for `field`, such as `config:8-15`.
absl::StatusOr<uint64_t> EncodeField(Os& os, const Pmu& pmu, std::string_view field,
                                     uint64_t value) {
  // i915 gives complete configs, which use more bits than its format file declares.
  if (field == "config") return value;
  const std::string path = absl::StrCat(pmu.folder, "/format/", field);
  const absl::StatusOr<std::string> format = ReadWord(os, path);
  if (!format.ok()) return format.status();
  const std::string_view bits = absl::StripPrefix(*format, "config:");
  const auto low = ParseInteger<uint8_t>(bits.substr(0, bits.find('-')));
  const auto high = ParseInteger<uint8_t>(bits.substr(bits.find('-') + 1));
  if (!low || !high || *low > *high || *high > 63 || (value >> (*high - *low)) > 1) {
    return ParseError(path, absl::StrCat("the field is too narrow for ", value));
  }
  return value << *low;
}

// Returns true if this process runs under a seccomp filter although its capabilities allow perf
// counters. Debian and Ubuntu accept only CAP_SYS_ADMIN while perf_event_paranoid is above 2.
bool SeccompMayBeTheCause(std::string_view status, bool needs_sys_admin) {
  // Numbered in linux/capability.h and linux/seccomp.h.
  constexpr uint64_t kSysAdmin = uint64_t{1} << 21U;
  constexpr uint64_t kPerfmon = uint64_t{1} << 38U;
  constexpr std::string_view kFilterMode = "2";
  const uint64_t held = ParseInteger(FindValue(status, "CapEff", ':').value_or(""), 16).value_or(0);
  return FindValue(status, "Seccomp", ':') == kFilterMode &&
         (held & (needs_sys_admin ? kSysAdmin : kSysAdmin | kPerfmon)) != 0;
}

}  // namespace

absl::StatusOr<Pmu> FindPmu(Os& os, std::string_view name) {
  Pmu pmu{.folder = absl::StrCat(kPmuFolder, "/", name)};
  const absl::StatusOr<uint64_t> type = ReadNumber(os, pmu.folder + "/type");
  if (!type.ok()) return type.status();
  if (*type > INT32_MAX) return ParseError(pmu.folder + "/type", "the number is too large");
  pmu.type = static_cast<uint32_t>(*type);
  const std::string cpus = OrEmpty(ReadWord(os, pmu.folder + "/cpumask"));
  pmu.cpu = ParseInteger<uint16_t>(cpus.substr(0, cpus.find_first_of(",-"))).value_or(0);
  return pmu;
}

absl::StatusOr<uint64_t> EventConfig(Os& os, const Pmu& pmu, std::string_view event,
                                     std::string_view more_terms) {
  const std::string path = absl::StrCat(pmu.folder, "/events/", event);
  const absl::StatusOr<std::string> terms = ReadWord(os, path);
  if (!terms.ok()) return terms.status();
  const std::string all_terms = absl::StrCat(*terms, ",", more_terms);
  uint64_t config = 0;
  for (const std::string_view term : absl::StrSplit(all_terms, ',', absl::SkipEmpty())) {
    auto [field, number] = std::pair<std::string_view, std::string_view>(absl::StrSplit(term, '='));
    const int base = absl::ConsumePrefix(&number, "0x") ? 16 : 10;
    const std::optional<uint64_t> value = ParseInteger(number, base);
    if (!value || field.find('/') != std::string_view::npos)
      return ParseError(path, "the event's terms are invalid");
    const absl::StatusOr<uint64_t> bits = EncodeField(os, pmu, field, *value);
    if (!bits.ok()) return bits.status();
    config |= *bits;
  }
  return config;
}

bool InUnprivilegedContainer(Os& os) {
  absl::StatusOr<std::string> map = ReadFile(os, "/proc/self/uid_map");
  if (!map.ok()) map = ReadFile(os, "/proc/1/uid_map");
  const std::string text = OrEmpty(map);
  const std::vector<std::string_view> words =
      absl::StrSplit(text, absl::ByAnyChar(" \t\n"), absl::SkipEmpty());
  return words.size() >= 3 && words[2] != "4294967295";
}

std::string PerfAdvice(Os& os) {
  if (InUnprivilegedContainer(os)) {
    return "An unprivileged container, such as an LXC guest, may not open perf counters even as "
           "root. Run accelstat on the host.";
  }
  constexpr char kSetcap[] = "sudo setcap cap_perfmon+ep \"$(command -v accelstat)\"";
  const auto level =
      ParseInteger<int>(OrEmpty(ReadWord(os, "/proc/sys/kernel/perf_event_paranoid")));
  constexpr char kSeccomp[] =
      "a seccomp profile that refuses perf_event_open, as the default profile of CRI-O before 1.36 "
      "does. In the Helm chart, set seccompProfile.type=Unconfined. With Docker or Podman, add "
      "--security-opt seccomp=unconfined.";
  const std::string status = OrEmpty(ReadFile(os, "/proc/self/status"));
  if (SeccompMayBeTheCause(status, /*needs_sys_admin=*/level > 2)) {
    return absl::StrCat("accelstat has the capability that it needs, so the likely cause is ",
                        kSeccomp);
  }
  if (level > 2) {
    const std::string cause =
        absl::StrCat("kernel.perf_event_paranoid is ", *level,
                     ", at which Ubuntu and Debian refuse even CAP_PERFMON. ");
    if (SeccompMayBeTheCause(status, /*needs_sys_admin=*/false)) {
      return absl::StrCat(cause,
                          "On the host, run: sudo sysctl kernel.perf_event_paranoid=2. A second "
                          "cause may be ",
                          kSeccomp);
    }
    return absl::StrCat(
        cause, "Run as root: sudo accelstat. Or: sudo sysctl kernel.perf_event_paranoid=2 && ",
        kSetcap);
  }
  return absl::StrCat("Run as root (in a container, add PERFMON). Or: ", kSetcap);
}

}  // namespace accelstat
