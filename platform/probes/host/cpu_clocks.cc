#include "platform/probes/host/cpu_clocks.h"

#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "metrics/source.h"
#include "platform/os/files.h"

namespace accelstat {
namespace {

constexpr char kFolder[] = "/sys/devices/system/cpu/cpufreq";

// Some x86 kernels sleep for 10 ms in each read. The next sample resumes where this one stopped.
constexpr absl::Duration kTimeBudget = absl::Milliseconds(40);

constexpr uint64_t kMaxKilohertz = 20'000'000;

std::set<int> ParseCpus(std::string_view text) {
  std::set<int> cpus;
  for (const std::string_view word : absl::StrSplit(text, absl::ByAnyChar(" \n"))) {
    if (const auto cpu = ParseInteger<uint16_t>(word)) cpus.insert(*cpu);
  }
  return cpus;
}

std::string FormatRanges(const std::set<int>& cpus) {
  std::string list;
  for (const int cpu : cpus) {
    if (!cpus.contains(cpu - 1)) {
      absl::StrAppend(&list, list.empty() ? "" : ",", cpu);
    } else if (!cpus.contains(cpu + 1)) {
      absl::StrAppend(&list, "-", cpu);
    }
  }
  return list;
}

}  // namespace

absl::Status CpuClocks::Discover(Os& os) {
  policies_.clear();
  const absl::StatusOr<std::vector<std::string>> names = ListNumbered(os, kFolder, "policy");
  if (!names.ok()) return names.status();
  std::map<std::string, std::set<int>> clusters;
  for (const std::string& name : *names) {
    const std::string folder = absl::StrCat(kFolder, "/", name);
    std::set<int> cpus = ParseCpus(ReadFile(os, folder + "/related_cpus").value_or(""));
    // A policy is named after its first CPU.
    if (cpus.empty()) cpus = ParseCpus(name.substr(std::string_view("policy").size()));
    const std::string key =
        cpus.size() > 1 ? name : ReadWord(os, folder + "/cpuinfo_max_freq").value_or(name);
    clusters[key].merge(cpus);
    policies_.push_back({.path = folder + "/scaling_cur_freq", .cluster = key});
  }
  for (Policy& policy : policies_) policy.cluster = FormatRanges(clusters[policy.cluster]);
  if (policies_.empty()) return absl::NotFoundError(absl::StrCat(kFolder, " holds no policy"));
  return absl::OkStatus();
}

absl::StatusOr<Gauges> CpuClocks::Read(Os& os) {
  if (discovery_.Due(os.Now())) found_ = Discover(os);
  if (!found_.ok()) return found_;

  absl::Status failure;
  const Instant deadline = os.Now() + kTimeBudget;
  for (size_t done = 0; done < policies_.size(); ++done) {
    Policy& policy = policies_[next_++ % policies_.size()];
    absl::StatusOr<uint64_t> kilohertz = ReadNumber(os, policy.path);
    if (kilohertz.ok() && (*kilohertz == 0 || *kilohertz > kMaxKilohertz)) {
      kilohertz = ParseError(policy.path, "the frequency is implausible");
    }
    KeepWorst(failure, kilohertz.status());
    policy.hertz.reset();
    if (kilohertz.ok()) policy.hertz = static_cast<double>(*kilohertz) * 1e3;
    if (os.Now() > deadline) break;
  }

  Gauges means;
  std::map<std::string, int> counts;
  for (const Policy& policy : policies_) {
    if (!policy.hertz) continue;  // An offline CPU gives an error.
    means[policy.cluster] += *policy.hertz;
    ++counts[policy.cluster];
  }
  if (means.empty()) return failure;
  for (auto& [cluster, hertz] : means) hertz /= counts[cluster];
  return means;
}

}  // namespace accelstat
