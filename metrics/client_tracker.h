// Tracks clients from one reading to the next, so that their work is still counted after they
// close.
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
  bool known = false;           // The engine's count could be read.
  double gained_seconds = 0;    // Since the last update.
  std::optional<double> ratio;  // May exceed 1 when time arrives in a burst.
  Instant time;                 // Of the reading.
  double units = 1;
};

struct ClientWork {
  std::string bus_id;
  std::string id;
  std::string owner;
  std::optional<std::vector<EngineWork>> engines;
  std::vector<Region> memory;
  RuntimeUse runtime;  // Holds the gains since the last update, not totals.
  bool lists_models = false;
  bool closed = false;
  bool uncounted = false;
  // LateCounts sets these two.
  bool unread = false;        // See ClientReading::unread.
  bool stalled = false;       // The client may be running work that its count does not show yet.
  bool load_unknown = false;  // The same, and there are no earlier steps to give its ratio.
  std::optional<CounterValue> energy_joules;  // Holds the gain since the last update.
};

// Adds `more` to the entry for the same engine. The summed ratio leaves out unknown ratios.
void AddWork(std::vector<EngineWork>& sum, const EngineWork& more);

class ClientTracker {
 public:
  // Returns each client's work since the last update. If a client is given twice, the first is
  // used.
  std::vector<ClientWork> Update(const std::vector<const ClientReading*>& clients,
                                 const Timing& timing, Instant now);

 private:
  struct Client {
    std::map<EngineId, Counter> engines;
    std::map<std::string, Counter> executions;
    std::map<std::string, Counter> execution_errors;
    Counter energy;
    std::optional<Instant> engines_listed;  // When its engines were last read.
    uint64_t update = 0;
    Instant seen;
  };
  static RuntimeUse RuntimeGains(const ClientReading& reading, const Timing& timing,
                                 Client& client);

  // A client is kept for a while, so that it does not count as new after it misses one reading.
  std::map<std::pair<std::string, std::string>, Client> clients_;
  uint64_t update_ = 0;
};

}  // namespace accelstat
