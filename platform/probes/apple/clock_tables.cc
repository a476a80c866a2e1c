#include "platform/probes/apple/clock_tables.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "platform/probes/apple/channels.h"
#include "platform/probes/apple/macos/queries.h"
#include "util/parse.h"
#include "util/status.h"

namespace accelstat::apple {
namespace {

constexpr size_t kTableEntryBytes = 8;
constexpr int kEfficiencyTable = 1;
constexpr int kTopTable = 5;
constexpr char kGpuTableKey[] = "voltage-states9";

// Only the -sram variant of a CPU's table holds frequencies.
std::string CpuTableKey(int table) { return absl::StrCat("voltage-states", table, "-sram"); }

absl::StatusOr<ValueTree> QueryPowerManager(Os& os, std::vector<std::string> keys) {
  const absl::StatusOr<ValueTree> devices =
      os.Query({mac_topic::kServices, "AppleARMIODevice", std::move(keys)});
  if (!devices.ok()) return devices.status();
  for (const ValueTree& device : devices->items()) {
    if (device["name"].text() == "pmgr") return device;
  }
  return absl::NotFoundError("the I/O registry has no pmgr, which lists the frequencies");
}

}  // namespace

std::vector<double> ParseClockTable(std::string_view bytes) {
  std::vector<double> hertz;
  for (size_t at = 0; at + kTableEntryBytes <= bytes.size(); at += kTableEntryBytes) {
    const uint32_t value = *IntegerAt<uint32_t>(bytes, at);
    if (value > 0 || at > 0) hertz.push_back(value);
  }
  if (hertz.empty()) return {};
  // CPU tables are in kilohertz from the M4 on. The magnitude reveals the unit on any chip.
  const double scale = *std::max_element(hertz.begin(), hertz.end()) < 1e8 ? 1e3 : 1;
  for (double& value : hertz) {
    value *= scale;
    if (value < 1e8 || value > 1e10) return {};
  }
  return hertz;
}

std::vector<int> ParseClusterTables(std::string_view bytes) {
  std::multimap<int, int> by_tier;
  for (size_t at = 0; at + kTableEntryBytes <= bytes.size(); at += kTableEntryBytes) {
    by_tier.emplace(*IntegerAt<uint8_t>(bytes, at + 1), *IntegerAt<uint8_t>(bytes, at));
  }
  std::vector<int> tables;
  for (const auto& [tier, table] : by_tier) tables.push_back(table);
  return tables;
}

absl::Status ClockTables::Load(Os& os) {
  if (status_.ok() || !retry_limiter_.Due(os.Now())) return status_;
  ValueTree manager;
  status_ = Store(QueryPowerManager(os, {"acc-clusters", kGpuTableKey}), manager);
  if (!status_.ok()) return status_;
  gpu_ = ParseClockTable(manager[kGpuTableKey].bytes());
  tiers_ = ParseClusterTables(manager["acc-clusters"].bytes());

  std::vector<int> tables = tiers_;
  tables.insert(tables.end(), {kEfficiencyTable, kTopTable});
  std::vector<std::string> keys(tables.size());
  std::transform(tables.begin(), tables.end(), keys.begin(), CpuTableKey);
  manager = OrEmpty(QueryPowerManager(os, keys));
  for (const int table : tables) cpu_[table] = ParseClockTable(manager[CpuTableKey(table)].bytes());
  return status_;
}

std::vector<double> ClockTables::ForCluster(std::string_view name) const {
  int table = -1;
  if (MatchesName(name, "ECPU#")) table = kEfficiencyTable;
  if (MatchesName(name, "PCPU#")) table = kTopTable;
  if (MatchesName(name, "MCPU#")) {
    // Each MCPU cluster has its own table, listed before the top tier's.
    const size_t index = ParseInteger<size_t>(name.substr(name.rfind('U') + 1)).value_or(0);
    if (index + 1 < tiers_.size()) table = tiers_[index];
  }
  const auto found = cpu_.find(table);
  return found == cpu_.end() ? std::vector<double>() : found->second;
}

}  // namespace accelstat::apple
