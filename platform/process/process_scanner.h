// The scan of /proc that all probes share.
#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "metrics/readings.h"
#include "platform/os/os.h"
#include "platform/process/container_names.h"
#include "platform/process/file_reader.h"
#include "platform/process/pid_finder.h"
#include "platform/process/process_stat.h"
#include "platform/process/scan_result.h"
#include "platform/process/thread_load.h"
#include "platform/process/user_names.h"
#include "platform/process/watch_list.h"

namespace accelstat {

// Each scan examines only new, young and followed processes. The others are examined every 13
// seconds, and only if they have run in the meantime. Thread-safe.
class ProcessScanner {
 public:
  ProcessScanner(std::shared_ptr<Os> os, std::vector<std::string> node_prefixes, WatchList watch,
                 absl::Duration interval);

  // Probes that call this for the same sample share one scan. `wanted` are host pids that a
  // vendor's tool has named, which are followed from then on whatever they hold. While another
  // thread's scan is stuck, the result is an error without processes.
  std::shared_ptr<const ScanResult> Scan(const std::vector<int>& wanted = {});

  // The same, for a probe that knows that none of its devices has been opened or closed since its
  // last call. Once no probe has called Scan() for ten seconds, descriptors are left until the next
  // sweep. A child of a holder is still examined at once, since it inherits descriptors without
  // opening anything.
  std::shared_ptr<const ScanResult> ScanKnownHolders();

  // For the probes' own reads of fdinfo.
  ProcessFileReader& files() { return files_; }

 private:
  struct Entry {
    bool IsYoung(Instant now) const;

    std::optional<uint64_t> start_ticks;
    std::optional<absl::Duration> cpu_clock;  // At the last examination.
    std::optional<Instant> known_as_of;       // When its descriptors were last read in full.
    std::optional<Instant> born_after;        // Unknown for a process of the first scan.
    bool is_new = true;
    bool wanted = false;
    bool in_family = false;  // It is a watched process or a descendant of one.
    int parent = 0;
    absl::Status readable;
    std::unique_ptr<FollowedProcess> followed;
    std::unique_ptr<ThreadLoad> threads;
  };

  std::shared_ptr<const ScanResult> ScanInTurn(const std::vector<int>& wanted, bool search);
  std::shared_ptr<const ScanResult> ScanExclusively(const std::vector<int>& wanted, Instant now);
  bool IsSearching(Instant now) const;
  void VisitActive(bool sweep, Instant now);
  bool Want(const std::vector<int>& pids);
  absl::Status FindNew(bool sweep, Instant now);
  void Drop(int pid);
  void VisitOrDrop(int pid, Entry& entry, bool sweep, Instant now);
  bool Visit(int pid, Entry& entry, bool sweep, Instant now);
  bool ReadProcess(int pid, Entry& entry, bool examine, Instant now);
  bool IsHolder(int pid) const;
  void CarryOver(int pid, Entry& entry, Instant now);
  void FindFamily(Instant now);
  bool HasRun(int pid, Entry& entry);
  void Examine(int pid, const std::optional<ProcessStat>& stat, Entry& entry, Instant now);
  void Describe(int pid, const std::optional<ProcessStat>& stat, Entry& entry, bool holds_node);
  void Measure(const std::optional<ProcessStat>& stat, OwnerReading& owner);
  std::optional<Instant> StartTime(const ProcessStat& stat);
  bool SeesOnlyAContainer();
  absl::Status CheckForHidden();

  const std::shared_ptr<Os> os_;
  const std::vector<std::string> node_prefixes_;
  const WatchList watch_;
  const absl::Duration interval_;
  ProcessFileReader files_{os_};

  std::mutex mutex_;
  std::condition_variable scanned_;
  std::optional<Instant> scanning_since_;  // The thread that set this owns the members below.

  PidFinder finder_;
  UserNames users_;
  ContainerNames containers_;
  std::map<int, Entry> entries_;
  std::set<int> active_;                       // The pids that every scan examines.
  std::set<std::pair<bool, int>> unreadable_;  // (denied, pid), so that other errors sort first.
  uint64_t serial_ = 0;
  std::optional<Instant> last_search_;
  // When a device may last have been opened, or a holder last exited or closed one.
  std::optional<Instant> last_sign_of_open_;
  std::optional<Instant> nothing_opened_as_of_;  // The last earlier sample that needed no search.
  bool result_searched_ = false;  // The scan that gave `result_` examined new and young processes.
  std::optional<Instant> last_sweep_;
  std::shared_ptr<const ScanResult> result_;
  Instant result_time_;
};

}  // namespace accelstat
