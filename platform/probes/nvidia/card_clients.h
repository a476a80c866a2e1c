// Turns NVML's lists and samples, and the holders of a GPU's node, into the GPU's clients.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "platform/probes/nvidia/card.h"
#include "platform/process/scan_result.h"

namespace accelstat::nvidia {

// What is known of the machine's processes in one read.
struct ProcessView {
  const ScanResult& scan;
  bool foreign_pids = false;        // NVML's pids may not be those of the scan.
  std::set<int> listed_on_any_gpu;  // Pids.
};

class CardClients {
 public:
  // Adds the clients, and the owners of those that have exited. `holders` are the owner keys of the
  // processes that have the GPU's node open.
  void AddReadings(const Card& card, const ProcessView& view, const std::set<std::string>& holders,
                   Instant now, Readings& out);

 private:
  struct Client {
    std::string id;
    OwnerReading owner;
    Instant seen;
    bool timed = false;
    std::array<Summed, kEngines.size()> busy;
  };

  Client& Note(const OwnerReading& owner, Instant now);

  std::map<std::string, Client> clients_;  // By owner key.
  uint64_t serial_ = 0;
};

}  // namespace accelstat::nvidia
