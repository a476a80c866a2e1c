// Follows clients from reading to reading, so that their work outlives them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "metrics/counter.h"
#include "metrics/readings.h"

namespace accelstat {

struct EngineWork {
  EngineId id;
  bool known = false;           // Its count could be read.
  double gained_seconds = 0;    // Since the last update.
  std::optional<double> ratio;  // May exceed 1 when time arrives in a lump.
};

struct ClientWork {
  std::string bus_id;
  std::string owner;
  std::optional<std::vector<EngineWork>> engines;
  std::vector<Region> memory;
  RuntimeUse runtime;  // Its totals are what was gained since the last update.
  bool lists_models = false;
  bool closed = false;
};

// Adds `more` to the entry of the same engine. The sum's ratio is that of the known parts.
void AddWork(std::vector<EngineWork>& sum, const EngineWork& more);

class ClientTracker {
 public:
  // Returns what each client has done. Of two readings of one client the first is used.
  std::vector<ClientWork> Update(const std::vector<const ClientReading*>& clients,
                                 const Timing& timing, Instant now);

 private:
  struct Client {
    std::map<EngineId, Counter> engines;
    std::map<std::string, Counter> executions;
    std::map<std::string, Counter> execution_errors;
    std::optional<Instant> engines_listed;  // When the engines in use were last known.
    uint64_t update = 0;
    Instant seen;
  };
  static RuntimeUse RuntimeGains(const ClientReading& reading, const Timing& timing,
                                 Client& client);

  // A client stays for a while, because one that misses a reading is not new when it returns.
  std::map<std::pair<std::string, std::string>, Client> clients_;
  uint64_t update_ = 0;
};

}  // namespace accelstat
