// The processes of a Mac.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "metrics/readings.h"
#include "metrics/source.h"
#include "platform/os/os.h"
#include "platform/process/watch_list.h"
#include "util/rate_limiter.h"

namespace accelstat::apple {

// The pid in a client's IOUserClientCreator, which is like `pid 418, WindowServer`.
std::optional<int> CreatorPid(const ValueTree& client);

class Processes {
 public:
  struct Process {
    std::string key;
    std::string name;
    uint32_t uid = 0;
    int parent = 0;
    uint64_t started_us = 0;
    bool watched = false;
    bool followed = false;  // It is reported, until it exits.
    uint64_t neural_bytes = 0;
    uint64_t gpu_ns = 0;  // Since we started.
    // The last look at its CPU time before it was followed, so that it has a rate at once.
    struct Baseline {
      uint64_t user_ns = 0;
      uint64_t system_ns = 0;
      std::optional<Instant> time;
    } baseline;
    // These are asked for when they are first needed.
    std::optional<Command> command;
    std::optional<uint64_t> coalition;
    std::optional<ValueTree> usage;  // Of this sample.
  };

  Processes(Os& os, WatchList watch) : os_(os), watch_(std::move(watch)) {}

  // Lists them anew, and follows those that are watched or hold neural memory.
  absl::Status Update(bool has_neural_memory);

  std::map<int, Process>& all() { return all_; }
  Process* Find(std::optional<int> pid);

  // An owner for a coalition, named after its oldest process. Unnamed if it has none left.
  OwnerReading DescribeCoalition(uint64_t id);

  // Adds those that are followed.
  void Report(std::vector<OwnerReading>& owners);

  // OK, or why some processes' CPU time and memory are unknown.
  const absl::Status& usage_status() const { return usage_status_; }

 private:
  void FindFamily();
  const Command& CommandOf(int pid, Process& process);
  const ValueTree& UsageOf(int pid, Process& process);
  std::string UserName(uint32_t uid);

  Os& os_;
  const WatchList watch_;
  std::map<int, Process> all_;
  std::map<uint32_t, std::string> users_;
  std::optional<Instant> listed_;
  RateLimiter sweeping_{absl::Seconds(3)};
  // A process does not change its coalition, but the answer may have failed.
  RateLimiter doubting_coalitions_{absl::Seconds(30)};
  absl::Status usage_status_;
};

}  // namespace accelstat::apple
