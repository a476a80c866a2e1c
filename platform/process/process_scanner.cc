#include "platform/process/process_scanner.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "platform/os/files.h"

namespace accelstat {
namespace {

// An old process that opens a device must show within fifteen seconds.
constexpr absl::Duration kSweepPeriod = absl::Seconds(13);

// A program opens its device once its libraries are loaded, which can take seconds.
constexpr absl::Duration kYouth = absl::Seconds(10);

// Half of the shortest interval.
constexpr absl::Duration kSameSample = absl::Milliseconds(50);

// A read of /proc can hang. Probes that are only waiting for that scan give up before the sampler
// would mark them as stuck too.
constexpr absl::Duration kStuckScan = absl::Milliseconds(1800);

constexpr double kMaxCpus = 8192;

// How Android names a vendor's implementation of NNAPI.
constexpr std::string_view kNnapiService = "android.hardware.neuralnetworks";

std::string FolderOf(int pid) { return absl::StrCat("/proc/", pid); }

}  // namespace

ProcessScanner::ProcessScanner(std::shared_ptr<Os> os, std::vector<std::string> node_prefixes,
                               WatchList watch, absl::Duration interval)
    : os_(std::move(os)),
      node_prefixes_(std::move(node_prefixes)),
      watch_(std::move(watch)),
      interval_(interval) {}

std::shared_ptr<const ScanResult> ProcessScanner::Scan(const std::vector<int>& wanted) {
  return ScanInTurn(wanted, /*search=*/true);
}

std::shared_ptr<const ScanResult> ProcessScanner::ScanKnownHolders() {
  return ScanInTurn({}, /*search=*/false);
}

std::shared_ptr<const ScanResult> ProcessScanner::ScanInTurn(const std::vector<int>& wanted,
                                                             bool search) {
  std::unique_lock lock(mutex_);
  while (scanning_since_) {
    if (os_->Now() - *scanning_since_ > kStuckScan) {
      return std::make_shared<ScanResult>(ScanResult{
          .status = absl::DeadlineExceededError("a read of a process's files has not returned")});
    }
    scanned_.wait_for(lock, absl::ToChronoNanoseconds(kSameSample));
  }
  const Instant now = os_->Now();
  scanning_since_ = now;
  lock.unlock();
  const absl::Cleanup release = [&] {
    lock.lock();
    scanning_since_.reset();
    scanned_.notify_all();
  };
  if (search || !result_) last_sign_of_open_ = now;
  return ScanExclusively(wanted, now);
}

// The search outlasts its cause: a descriptor shows only when the driver's open() has returned, and
// a client that ends can free its buffers late, which hides the next client's open from a count.
bool ProcessScanner::IsSearching(Instant now) const {
  return last_sign_of_open_ && now - *last_sign_of_open_ <= std::max(kYouth, 2 * interval_);
}

void ProcessScanner::VisitActive(bool sweep, Instant now) {
  for (const int pid : std::vector(active_.begin(), active_.end())) {
    VisitOrDrop(pid, entries_.at(pid), sweep, now);
  }
}

std::shared_ptr<const ScanResult> ProcessScanner::ScanExclusively(const std::vector<int>& wanted,
                                                                  Instant now) {
  if (result_ && now - result_time_ < kSameSample && !Want(wanted) &&
      (result_searched_ || !IsSearching(now))) {
    return result_;
  }

  if (!result_searched_ && now - result_time_ >= kSameSample) nothing_opened_as_of_ = last_search_;

  auto result = std::make_shared<ScanResult>();
  const bool sweep = !last_sweep_ || now + interval_ - *last_sweep_ > kSweepPeriod;
  result->status = FindNew(sweep, now);
  Want(wanted);
  if (sweep) {
    for (const auto& [pid, entry] : entries_) active_.insert(pid);
  }
  const bool was_searching = IsSearching(now);
  VisitActive(sweep, now);
  // A holder has left. If another process has taken its place, the probe's count did not change.
  result_searched_ = IsSearching(now);
  if (result_searched_ && !was_searching) VisitActive(/*sweep=*/false, now);
  if (watch_.is_family()) FindFamily(now);
  result->processes.reserve(active_.size());
  for (const int pid : active_) {
    if (const auto& followed = entries_.at(pid).followed) result->processes.push_back(*followed);
  }
  result->unreadable = static_cast<int>(unreadable_.size());
  if (!unreadable_.empty())
    result->why_unreadable = entries_.at(unreadable_.begin()->second).readable;
  if (sweep && result->status.ok()) {
    last_sweep_ = now;
    result->why_hidden = CheckForHidden();
    result->container_pids = !result->why_hidden.ok() && SeesOnlyAContainer();
  } else if (result_) {
    result->why_hidden = result_->why_hidden;
    result->container_pids = result_->container_pids;
  }
  result->container_names = containers_.Diagnosis();
  result_ = std::move(result);
  result_time_ = os_->Now();
  return result_;
}

// Marks `pids` as wanted. Returns true if any of them has yet to be examined.
bool ProcessScanner::Want(const std::vector<int>& pids) {
  bool any = false;
  for (const int pid : pids) {
    const auto entry = entries_.find(pid);
    if (entry == entries_.end() || entry->second.wanted || entry->second.followed) continue;
    if (SeesOnlyAContainer()) return false;  // In a container, the pid means another process.
    any = entry->second.wanted = entry->second.is_new = true;
    active_.insert(pid);
  }
  return any;
}

absl::Status ProcessScanner::FindNew(bool sweep, Instant now) {
  const absl::StatusOr<FoundPids> found = finder_.Find(*os_, sweep);
  if (!found.ok()) return found.status();
  if (found->complete) {
    for (auto next = entries_.begin(); next != entries_.end();) {
      const int pid = next++->first;
      if (!std::binary_search(found->pids.begin(), found->pids.end(), pid)) Drop(pid);
    }
  }
  for (const int pid : found->pids) {
    if (pid == os_->OwnPid()) continue;
    const auto [entry, is_new] = entries_.try_emplace(pid);
    if (is_new) {
      entry->second.born_after = entry->second.known_as_of = last_search_;
    } else if (!found->complete) {
      entry->second.is_new = true;  // The pid was reused.
    }
    if (entry->second.is_new) active_.insert(pid);
  }
  last_search_ = now;
  return absl::OkStatus();
}

bool ProcessScanner::Entry::IsYoung(Instant now) const {
  return born_after && now - *born_after <= kYouth;
}

bool ProcessScanner::IsHolder(int pid) const {
  const auto entry = entries_.find(pid);
  return entry != entries_.end() && entry->second.followed &&
         !entry->second.followed->descriptors.empty();
}

void ProcessScanner::Drop(int pid) {
  if (IsHolder(pid)) last_sign_of_open_ = os_->Now();
  files_.Forget(pid);
  entries_.erase(pid);
  active_.erase(pid);
  for (const bool denied : {false, true}) unreadable_.erase({denied, pid});
}

void ProcessScanner::VisitOrDrop(int pid, Entry& entry, bool sweep, Instant now) {
  if (!entry.readable.ok()) unreadable_.erase({absl::IsPermissionDenied(entry.readable), pid});
  const auto held = [&] { return entry.followed ? entry.followed->descriptors.size() : 0; };
  const size_t held_before = held();
  const bool alive = Visit(pid, entry, sweep, now);
  if (held() < held_before) last_sign_of_open_ = now;
  if (!alive) return Drop(pid);
  if (!entry.readable.ok()) unreadable_.insert({absl::IsPermissionDenied(entry.readable), pid});
  if (entry.followed || entry.in_family || entry.IsYoung(now)) {
    active_.insert(pid);
  } else {
    active_.erase(pid);
  }
}

// Decides how much of a process to read. Returns false once the process is gone.
bool ProcessScanner::Visit(int pid, Entry& entry, bool sweep, Instant now) {
  const bool is_new = std::exchange(entry.is_new, false);
  const bool searched = (is_new || entry.IsYoung(now)) && IsSearching(now);
  const bool examine = searched || (sweep && !is_new) || entry.in_family;
  // A process that has not run is skipped, unless its container's name or a failed read may have
  // changed in the meantime.
  const bool settled = entry.readable.ok() || absl::IsPermissionDenied(entry.readable);
  const bool unchanged = examine && !HasRun(pid, entry) && !is_new && settled;
  if (unchanged && entry.followed && entry.in_family && entry.followed->owner.cpu) {
    CarryOver(pid, entry, now);
    return true;
  }
  if (unchanged && !entry.followed && !watch_.NeedsContainers()) {
    if (entry.readable.ok()) entry.known_as_of = now;
    return true;
  }
  if (!examine && !is_new && !entry.followed) return true;
  if (searched && entry.known_as_of) {
    entry.known_as_of = std::max(entry.known_as_of, nothing_opened_as_of_);
  }
  return ReadProcess(pid, entry, examine, now);
}

// Repeats the figures of a process that has not run, without a read. A command can have thousands
// of waiting descendants, which `run` samples ten times a second.
void ProcessScanner::CarryOver(int pid, Entry& entry, Instant now) {
  OwnerReading& owner = entry.followed->owner;
  if (owner.cpu) owner.cpu->user.time = owner.cpu->system.time = now;
  if (entry.threads) {
    owner.busiest_thread_ratio = entry.threads->BusiestWhileIdle(*os_, FolderOf(pid));
  }
  if (entry.readable.ok()) entry.known_as_of = now;
  containers_.Label(*os_, entry.followed->container, owner.labels);
}

// Reads a process's stat, and its descriptors if `examine` is set or they may have changed. Returns
// false once the process is gone.
bool ProcessScanner::ReadProcess(int pid, Entry& entry, bool examine, Instant now) {
  const std::string folder = FolderOf(pid);
  const absl::StatusOr<ProcessStat> read = ReadAndParse(*os_, folder + "/stat", ParseProcessStat);
  if (absl::IsNotFound(read.status()) && absl::IsNotFound(os_->List(folder).status())) return false;
  const std::optional<ProcessStat> stat = read.ok() ? std::optional(*read) : std::nullopt;
  if (stat) {
    if (entry.start_ticks && entry.start_ticks != stat->start_ticks) {
      files_.Forget(pid);
      entry = Entry{.known_as_of = entry.known_as_of, .born_after = now, .is_new = false};
      examine = true;
    }
    entry.start_ticks = stat->start_ticks;
    entry.parent = stat->parent;
    if (stat->kernel_thread || (stat->main_thread_exited && stat->threads <= 1)) {
      entry.followed.reset();
      entry.readable = absl::OkStatus();
      return true;
    }
  }
  if (!examine && !entry.followed) {
    examine = !stat || IsHolder(entry.parent);
  } else if (!examine) {
    // A process that ran another program or closed a descriptor may have opened a new one.
    const FollowedProcess& process = *entry.followed;
    const auto still_open = [&](const Descriptor& known) {
      return IsStillOpen(*os_, process.folder, known);
    };
    examine = (stat && stat->name != process.owner.labels.process) ||
              (IsSearching(now) &&
               !std::all_of(process.descriptors.begin(), process.descriptors.end(), still_open));
  }
  if (examine) Examine(pid, stat, entry, now);
  if (entry.followed) {
    Measure(stat, entry.followed->owner);
    containers_.Label(*os_, entry.followed->container, entry.followed->owner.labels);
    entry.followed->owner.unreadable = !entry.readable.ok();
  }
  if (entry.followed && entry.in_family) {
    if (!entry.threads) entry.threads = std::make_unique<ThreadLoad>();
    entry.followed->owner.busiest_thread_ratio = entry.threads->Busiest(*os_, folder);
  }
  return true;
}

// Every new process is examined anyway, so parent pids are enough to find the descendants. A child
// may have a lower pid than its parent, so this repeats until it finds no more.
void ProcessScanner::FindFamily(Instant now) {
  for (bool found = true; std::exchange(found, false);) {
    for (auto next = entries_.begin(); next != entries_.end();) {
      auto& [pid, entry] = *next++;
      if (entry.in_family) continue;
      const auto parent = entries_.find(entry.parent);
      entry.in_family = watch_.HasByPid(pid, entry.parent) ||
                        (entry.followed && entry.followed->owner.watched) ||
                        (parent != entries_.end() && parent->second.in_family);
      if (!entry.in_family) continue;
      found = entry.is_new = true;
      VisitOrDrop(pid, entry, /*sweep=*/false, now);
    }
  }
}

// Without a CPU clock, assumes that it has run: the ticks in stat are too coarse to show an open().
bool ProcessScanner::HasRun(int pid, Entry& entry) {
  const absl::StatusOr<absl::Duration> clock = os_->CpuClock(pid);
  if (!clock.ok()) return true;
  return std::exchange(entry.cpu_clock, *clock) != *clock;
}

void ProcessScanner::Examine(int pid, const std::optional<ProcessStat>& stat, Entry& entry,
                             Instant now) {
  std::string folder = FolderOf(pid);
  if (stat && stat->main_thread_exited) folder = FindLivingThread(*os_, pid).value_or(folder);
  absl::StatusOr<std::vector<Descriptor>> scan = ScanDescriptors(*os_, folder, node_prefixes_);
  entry.readable = absl::IsNotFound(scan.status()) ? absl::OkStatus() : scan.status();
  std::vector<Descriptor> descriptors = OrEmpty(std::move(scan));

  Describe(pid, stat, entry, !descriptors.empty());
  if (entry.followed) {
    const std::vector<Descriptor>& known = entry.followed->descriptors;
    for (Descriptor& descriptor : descriptors) {
      const auto same = std::find_if(known.begin(), known.end(), [&](const Descriptor& other) {
        return other.number == descriptor.number && other.node == descriptor.node;
      });
      descriptor.opened_after = same != known.end() ? same->opened_after : entry.known_as_of;
    }
    entry.followed->descriptors = std::move(descriptors);
    entry.followed->folder = folder;
  }
  entry.known_as_of = entry.readable.ok() ? std::optional(now) : std::nullopt;
}

// Names a process, and starts to follow it if it is of interest.
void ProcessScanner::Describe(int pid, const std::optional<ProcessStat>& stat, Entry& entry,
                              bool holds_node) {
  const bool of_interest = holds_node || entry.wanted || entry.followed || entry.in_family;
  if (!of_interest && !watch_.HasPatterns()) return;
  const std::string folder = FolderOf(pid);
  ProcessLabels labels = entry.followed ? entry.followed->owner.labels : ProcessLabels();
  labels.process = stat ? stat->name : ReadWord(*os_, folder + "/comm").value_or(labels.process);
  const Command command = ParseCommandLine(
      OrEmpty(files_.Read({folder + "/cmdline", pid, labels.process, /*first_bytes=*/4096})));
  if (!of_interest && !watch_.NeedsContainers() && !watch_.Matches(labels, command)) return;
  const absl::StatusOr<std::string> cgroup = ReadFile(*os_, folder + "/cgroup");
  ContainerId container = ParseCgroup(OrEmpty(cgroup));
  // A process does not leave its container, but its file may be unreadable as it exits.
  if (container.empty() && entry.followed) container = entry.followed->container;
  containers_.Label(*os_, container, labels);
  const bool watched = entry.in_family || watch_.Matches(labels, command);
  if (!of_interest && !watched) return;

  if (!entry.followed) {
    entry.followed = std::make_unique<FollowedProcess>();
    entry.followed->owner = {.key = absl::StrCat("process ", ++serial_), .pid = pid};
    if (stat && entry.born_after) entry.followed->owner.started_after = StartTime(*stat);
  }
  entry.followed->container = std::move(container);
  OwnerReading& owner = entry.followed->owner;
  owner.labels = std::move(labels);
  owner.script = command.script;
  owner.watched = owner.watched || watched;
  owner.service = command.program.starts_with(kNnapiService);
  owner.user = users_.OfProcess(*os_, folder);
}

void ProcessScanner::Measure(const std::optional<ProcessStat>& stat, OwnerReading& owner) {
  owner.cpu.reset();
  owner.resident_bytes.reset();
  if (!stat) return;
  const CountRule rule = KernelTimeRule(1.0 / os_->TicksPerSecond(), kMaxCpus);
  const Instant now = os_->Now();
  owner.cpu = {{stat->user_ticks, now, rule}, {stat->system_ticks, now, rule}};
  if (!stat->main_thread_exited) owner.resident_bytes = stat->resident_pages * os_->PageBytes();
}

std::optional<Instant> ProcessScanner::StartTime(const ProcessStat& stat) {
  const std::string text = ReadWord(*os_, "/proc/uptime").value_or("");
  double uptime = 0;
  if (!absl::SimpleAtod(text.substr(0, text.find(' ')), &uptime)) return std::nullopt;
  const double age = uptime - static_cast<double>(stat.start_ticks) / os_->TicksPerSecond();
  if (!(age > -1)) return std::nullopt;
  return os_->Now() - absl::Seconds(std::max(age, 0.0));
}

bool ProcessScanner::SeesOnlyAContainer() {
  const absl::StatusOr<std::string> space =
      os_->ReadLink(os_->OwnPid() ? "/proc/self/ns/pid" : "/proc/1/ns/pid");
  return space.ok() && *space != kHostPidNamespace;
}

absl::Status ProcessScanner::CheckForHidden() {
  if (SeesOnlyAContainer()) {
    return absl::PermissionDeniedError("only this container's processes are visible");
  }
  if (os_->OwnPid() > 1 && !entries_.contains(1)) {
    return absl::PermissionDeniedError("/proc hides other users' processes (hidepid)");
  }
  return absl::OkStatus();
}

}  // namespace accelstat
