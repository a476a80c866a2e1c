#include "platform/probes/apple/processes.h"

#include <climits>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "metrics/source.h"
#include "platform/probes/apple/macos/queries.h"
#include "util/parse.h"
#include "util/status.h"

namespace accelstat::apple {
namespace {

constexpr double kMaxMacCpus = 1024;

// The system services that run models for other processes, and to which that work is attributed.
constexpr std::string_view kInferenceServices[] = {"aned", "TGOnDeviceInferenceProviderService",
                                                   "VisualGenerationInference",
                                                   "GenerativeExperiencesSafetyInferenceProvider"};

// Gives an owner the name of `process`. The kernel cuts names at 16 characters.
void NameOwner(const Processes::Process& process, OwnerReading& owner) {
  owner.labels.process = process.name;
  owner.service = absl::c_any_of(kInferenceServices, [&](std::string_view service) {
    return service.substr(0, 16) == process.name;
  });
}

}  // namespace

std::optional<int> CreatorPid(const ValueTree& client) {
  std::string_view text = client["IOUserClientCreator"].text();
  if (!absl::ConsumePrefix(&text, "pid ")) return std::nullopt;
  return ParseInteger<int>(text.substr(0, text.find(',')));
}

ClientReading BusyClient(const DeviceReading& device, const std::string& owner, const char* engine,
                         const Count& busy, std::optional<Instant> opened_after) {
  return {.bus_id = device.bus_id,
          .id = owner,
          .owner = owner,
          .time = busy.time,
          .opened_after = opened_after,
          .engines = std::vector<ClientEngineReading>{{{engine}, busy}}};
}

absl::Status Processes::Update(bool has_neural_memory) {
  const Instant now = os_.Now();
  const absl::StatusOr<ValueTree> list = os_.Query({mac_topic::kProcesses});
  if (!list.ok()) return list.status();
  const bool full_scan = full_scan_limiter_.Due(now);
  if (full_scan) usage_status_ = absl::OkStatus();
  const bool requery_coalitions = coalition_limiter_.Due(now);

  std::map<int, Process> before = std::exchange(all_, {});
  for (const ValueTree& row : list->items()) {
    const std::optional<uint64_t> number = row["pid"].count();
    if (!number || *number > INT_MAX) continue;
    const auto pid = static_cast<int>(*number);
    const uint64_t started_us = row["started_us"].count().value_or(0);
    auto known = before.extract(pid);
    const bool is_new = !known || known.mapped().started_us != started_us;
    Process& process = is_new ? all_[pid] : all_.insert(std::move(known)).position->second;
    if (is_new) {
      process = {.key = absl::StrCat("process ", pid, " ", started_us),
                 .started_us = started_us,
                 .baseline = {.time = listed_}};
    }
    process.uid = static_cast<uint32_t>(row["uid"].count().value_or(0));
    process.parent = static_cast<int>(row["parent"].count().value_or(0));
    process.usage.reset();
    if (requery_coalitions) process.coalition.reset();
    if (is_new || process.name != row["name"].text()) {
      process.name = row["name"].text();
      process.command.reset();
      process.watched =
          process.watched ||
          (watch_.HasPatterns() && watch_.Matches({process.name}, CommandOf(pid, process)));
    }
    if (full_scan || is_new || process.tracked) {
      const ValueTree& usage = UsageOf(pid, process);
      if (has_neural_memory) process.neural_bytes = usage["neural_bytes"].count().value_or(0);
    }
    process.tracked = process.tracked || process.watched || process.neural_bytes > 0;
  }
  if (watch_.is_family()) WatchDescendants();
  listed_ = now;
  return absl::OkStatus();
}

// Misses a process whose parent exits before we list it, because launchd then adopts it.
void Processes::WatchDescendants() {
  for (bool found = true; std::exchange(found, false);) {
    for (auto& [pid, process] : all_) {
      if (process.watched) continue;
      const Process* const parent = Find(process.parent);
      if (watch_.HasByPid(pid, process.parent) || (parent != nullptr && parent->watched)) {
        found = process.watched = process.tracked = true;
      }
    }
  }
}

Processes::Process* Processes::Find(std::optional<int> pid) {
  const auto found = pid ? all_.find(*pid) : all_.end();
  return found == all_.end() ? nullptr : &found->second;
}

const Command& Processes::CommandOf(int pid, Process& process) {
  if (!process.command) {
    process.command =
        ParseCommandLine(OrEmpty(os_.Query({mac_topic::kArguments, absl::StrCat(pid)})).bytes());
  }
  return *process.command;
}

const ValueTree& Processes::UsageOf(int pid, Process& process) {
  if (!process.usage) {
    absl::StatusOr<ValueTree> usage = os_.Query({mac_topic::kUsage, absl::StrCat(pid)});
    // Some system processes deny access even to root.
    const bool is_protected = absl::IsPermissionDenied(usage.status()) && os_.IsRoot();
    if (!absl::IsNotFound(usage.status()) && !is_protected)
      KeepWorst(usage_status_, usage.status());
    process.usage = OrEmpty(std::move(usage));
  }
  return *process.usage;
}

std::string Processes::UserName(uint32_t uid) {
  const auto [entry, is_new] = users_.try_emplace(uid);
  if (is_new) entry->second = OrEmpty(os_.Query({mac_topic::kUser, absl::StrCat(uid)})).text();
  return entry->second.empty() ? absl::StrCat(uid) : entry->second;
}

uint64_t Processes::CoalitionOf(int pid, Process& process) {
  if (!process.coalition) {
    process.coalition =
        OrEmpty(os_.Query({mac_topic::kCoalitionOf, absl::StrCat(pid)})).count().value_or(0);
  }
  return *process.coalition;
}

OwnerReading Processes::DescribeCoalition(uint64_t id) {
  OwnerReading owner{.key = absl::StrCat("coalition ", id)};
  const Process* oldest = nullptr;
  for (auto& [pid, process] : all_) {
    if (CoalitionOf(pid, process) != id) continue;
    if (oldest == nullptr || process.started_us < oldest->started_us) oldest = &process;
    if (process.tracked) owner.members.push_back(pid);
  }
  if (oldest != nullptr) {
    NameOwner(*oldest, owner);
    owner.user = UserName(oldest->uid);
  }
  return owner;
}

void Processes::AddOwners(std::vector<OwnerReading>& owners) {
  for (auto& [pid, process] : all_) {
    if (!process.tracked && !process.usage) continue;
    const ValueTree& usage = UsageOf(pid, process);
    const std::optional<uint64_t> user = usage["user_ns"].count();
    const std::optional<uint64_t> system = usage["system_ns"].count();
    const Instant now = os_.Now();
    Process::Baseline& baseline = process.baseline;
    if (!process.tracked) {
      if (user && system) baseline = {*user, *system, now};
      continue;
    }
    OwnerReading owner{.key = process.key,
                       .pid = pid,
                       .script = CommandOf(pid, process).script,
                       .user = UserName(process.uid),
                       .started_after = baseline.time,
                       .resident_bytes = usage["footprint_bytes"].count(),
                       .watched = process.watched};
    NameOwner(process, owner);
    const CountRule rule = KernelTimeRule(1e-9, kMaxMacCpus);
    if (user >= baseline.user_ns && system >= baseline.system_ns) {
      owner.cpu = {{*user - baseline.user_ns, now, rule},
                   {*system - baseline.system_ns, now, rule}};
    }
    owners.push_back(std::move(owner));
  }
}

}  // namespace accelstat::apple
