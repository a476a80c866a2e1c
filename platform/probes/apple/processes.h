// Lists the processes of a Mac and tracks those that use an accelerator or are watched.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "metrics/readings.h"
#include "platform/os/os.h"
#include "platform/process/watch_list.h"
#include "util/rate_limiter.h"

namespace accelstat::apple {

// Returns the pid in a client's IOUserClientCreator property, such as `pid 418, WindowServer`.
std::optional<int> CreatorPid(const ValueTree& client);

// Returns a client of `device` that belongs to `owner` and has spent `busy` on `engine`.
ClientReading BusyClient(const DeviceReading& device, const std::string& owner, const char* engine,
                         const Count& busy, std::optional<Instant> opened_after);

class Processes {
 public:
  struct Process {
    std::string key;
    std::string name;
    uint32_t uid = 0;
    int parent = 0;
    uint64_t started_us = 0;
    bool watched = false;
    bool tracked = false;  // A tracked process is reported until it exits.
    uint64_t neural_bytes = 0;
    uint64_t gpu_ns = 0;          // Since we started.
    absl::Duration gpu_backlog;   // Reported time that did not fit into the GPU's awake time yet.
    uint64_t gpu_nanojoules = 0;  // Since we started.
    // The last CPU time read before tracking began, so that the first reading already has a rate.
    struct Baseline {
      uint64_t user_ns = 0;
      uint64_t system_ns = 0;
      std::optional<Instant> time;
    } baseline;
    // These are queried on first use.
    std::optional<Command> command;
    std::optional<uint64_t> coalition;
    std::optional<ValueTree> usage;  // Reset in every sample.
  };

  Processes(Os& os, WatchList watch) : os_(os), watch_(std::move(watch)) {}

  // Refreshes the list, and starts tracking processes that are watched or hold neural memory.
  absl::Status Update(bool has_neural_memory);

  std::map<int, Process>& all() { return all_; }
  Process* Find(std::optional<int> pid);

  // Returns 0 if the coalition is unknown.
  uint64_t CoalitionOf(int pid, Process& process);

  // Returns an owner named after the coalition's oldest process, or unnamed if it has no process.
  OwnerReading DescribeCoalition(uint64_t id);

  // Appends the tracked processes to `owners`.
  void AddOwners(std::vector<OwnerReading>& owners);

  // Returns the error, if any, that hides some processes' CPU time and memory.
  const absl::Status& usage_status() const { return usage_status_; }

 private:
  void WatchDescendants();
  const Command& CommandOf(int pid, Process& process);
  const ValueTree& UsageOf(int pid, Process& process);
  std::string UserName(uint32_t uid);

  Os& os_;
  const WatchList watch_;
  std::map<int, Process> all_;
  std::map<uint32_t, std::string> users_;
  std::optional<Instant> listed_;
  RateLimiter full_scan_limiter_{absl::Seconds(3)};
  // A process never changes its coalition, but the query may have failed.
  RateLimiter coalition_limiter_{absl::Seconds(30)};
  absl::Status usage_status_;
};

}  // namespace accelstat::apple
