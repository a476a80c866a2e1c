#include "platform/probes/host/dram_traffic.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "metrics/source.h"
#include "platform/linux/pmu.h"
#include "util/status.h"

namespace accelstat {
namespace {

using EventPair = std::array<std::string_view, 2>;
constexpr EventPair kDirections = {"read", "write"};

// From uncore_snb.c in Linux. These counters are free-running, so perf loses none of its own.
constexpr EventPair kOlderEvents = {"data_reads", "data_writes"};
constexpr EventPair kNewerEvents = {"data_read", "data_write"};
constexpr CountRule kRule = {.unit = 64, .max_per_second = 1e13, .max_burst = 1e13};

}  // namespace

absl::Status DramTraffic::Open(Os& os) {
  ++open_count_;
  const absl::StatusOr<std::vector<std::string>> names = os.List(kPmuFolder);
  if (!names.ok()) return names.status();
  for (const std::string& name : *names) {
    const bool older = name == "uncore_imc";
    if (!older && !name.starts_with("uncore_imc_free_running")) continue;
    const absl::StatusOr<Pmu> pmu = FindPmu(os, name);
    if (!pmu.ok()) return pmu.status();
    std::vector<uint64_t> configs;
    for (const std::string_view event : older ? kOlderEvents : kNewerEvents) {
      absl::Status status = Store(EventConfig(os, *pmu, event), configs.emplace_back());
      if (!status.ok()) return status;
    }
    absl::Status status =
        Store(os.OpenPerf(pmu->type, pmu->cpu, configs), controllers_.emplace_back());
    if (!status.ok()) return status;
  }
  if (!controllers_.empty()) return absl::OkStatus();
  return absl::NotFoundError(absl::StrCat(kPmuFolder, " has no supported memory controller"));
}

absl::Status DramTraffic::ReadOpened(Os& os, HostReading& host) {
  for (size_t i = 0; i < controllers_.size(); ++i) {
    const absl::StatusOr<std::vector<uint64_t>> lines = controllers_[i]->Read();
    if (!lines.ok()) return lines.status();
    for (size_t direction = 0; direction < kDirections.size(); ++direction) {
      host.dram_traffic[std::string(kDirections.at(direction))].push_back(
          {lines->at(direction), os.Now(), kRule, absl::StrCat(open_count_, "/", i)});
    }
  }
  return absl::OkStatus();
}

Source DramTraffic::Read(Os& os, HostReading& host) {
  if (controllers_.empty() && retry_.Due(os.Now())) {
    status_ = Open(os);
    if (absl::IsPermissionDenied(status_)) advice_ = PerfAdvice(os);
  }
  if (status_.ok()) status_ = ReadOpened(os, host);
  if (!status_.ok()) {
    controllers_.clear();
    host.dram_traffic.clear();
  }
  return Diagnose(
      "DRAM traffic", status_,
      {"the memory controllers' counters",
       "This needs an Intel desktop or laptop processor outside a virtual machine.", advice_});
}

}  // namespace accelstat
