#include "platform/linux/drm/fdinfo.h"

#include <algorithm>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "platform/os/files.h"

namespace accelstat {
namespace {

// These limits are far above any driver's, and keep garbage from flooding the metrics.
constexpr size_t kMaxNames = 64;
constexpr size_t kMaxNameBytes = 64;
constexpr uint64_t kMaxCapacity = 4096;

struct Unit {
  std::string_view name;
  uint64_t factor;
};
constexpr Unit kPlain[] = {{"", 1}};
constexpr Unit kTime[] = {{"ns", 1}};
constexpr Unit kFrequency[] = {{"", 1}, {"Hz", 1}, {"KHz", 1000}, {"MHz", 1'000'000}};
constexpr Unit kSize[] = {{"", 1}, {"KiB", 1024}, {"MiB", uint64_t{1024} * 1024}};

struct EngineKey {
  std::string_view prefix;
  std::optional<uint64_t> FdinfoEngine::*field;
  std::span<const Unit> units;
};
constexpr EngineKey kEngineKeys[] = {{"engine-", &FdinfoEngine::busy_nanoseconds, kTime},
                                     {"total-cycles-", &FdinfoEngine::total_cycles, kPlain},
                                     {"cycles-", &FdinfoEngine::busy_cycles, kPlain},
                                     {"maxfreq-", &FdinfoEngine::max_hertz, kFrequency},
                                     {"curfreq-", &FdinfoEngine::hertz, kFrequency}};

struct RegionKey {
  std::string_view prefix;
  std::optional<uint64_t> FdinfoRegion::*field;
};
constexpr RegionKey kRegionKeys[] = {
    {"total-", &FdinfoRegion::total},         {"shared-", &FdinfoRegion::shared},
    {"active-", &FdinfoRegion::active},       {"resident-", &FdinfoRegion::resident},
    {"purgeable-", &FdinfoRegion::purgeable}, {"memory-", &FdinfoRegion::legacy}};

std::optional<uint64_t> ParseQuantity(std::string_view text, std::span<const Unit> units) {
  const size_t split = std::min(text.find_first_of(" \t"), text.size());
  const std::optional<uint64_t> number = ParseInteger(text.substr(0, split));
  const std::string_view name = absl::StripAsciiWhitespace(text.substr(split));
  for (const Unit& unit : units) {
    if (number && unit.name == name && *number <= UINT64_MAX / unit.factor) {
      return *number * unit.factor;
    }
  }
  return std::nullopt;
}

bool IsName(std::string_view text) {
  return !text.empty() && text.size() <= kMaxNameBytes &&
         std::all_of(text.begin(), text.end(), absl::ascii_isgraph);
}

class Parser {
 public:
  void ParseLine(std::string_view line) {
    const size_t colon = line.find(':');
    std::string_view key = absl::StripAsciiWhitespace(line.substr(0, colon));
    if (colon == std::string_view::npos || !absl::ConsumePrefix(&key, "drm-")) return;
    const std::string_view value = absl::StripAsciiWhitespace(line.substr(colon + 1));
    if (key == "driver") {
      info_.driver = value;
      identity_garbled_ = identity_garbled_ || !IsName(value);
    } else if (key == "client-id") {
      info_.client_id = ParseInteger(value);
      identity_garbled_ = identity_garbled_ || !info_.client_id;
    } else if (key == "pdev") {
      info_.pci_address = value;
      identity_garbled_ = identity_garbled_ || !IsName(value);
    } else if (!ParseEngineLine(key, value)) {
      ParseRegionLine(key, value);
    }
  }

  // The last engine may have lost its capacity line, and a region may be missing.
  void MarkTruncated() {
    info_.damaged = true;
    if (!info_.engines.empty()) info_.engines.back().garbled = true;
    info_.regions.clear();
    identity_garbled_ = identity_garbled_ || (info_.engines.empty() && !info_.driver.empty());
  }

  absl::StatusOr<Fdinfo> Finish() && {
    if (identity_garbled_) return absl::DataLossError("the text is garbled or truncated");
    if (info_.driver.empty()) return absl::NotFoundError("the drm-driver key is missing");
    return std::move(info_);
  }

 private:
  template <typename Item>
  Item* FindOrAdd(std::vector<Item>& items, std::string_view name) {
    for (Item& item : items) {
      if (item.name == name) return &item;
    }
    if (IsName(name) && items.size() < kMaxNames) {
      return &items.emplace_back(Item{.name = std::string(name)});
    }
    info_.damaged = true;
    return nullptr;
  }

  void MarkGarbled(bool& garbled) { garbled = info_.damaged = true; }

  // Call this before ParseRegionLine(), which would read `total-cycles-rcs` as a region's total.
  bool ParseEngineLine(std::string_view key, std::string_view value) {
    if (absl::ConsumePrefix(&key, "engine-capacity-")) {
      FdinfoEngine* const engine = FindOrAdd(info_.engines, key);
      if (engine == nullptr) return true;
      const uint64_t capacity = ParseInteger(value).value_or(0);
      if (capacity == 0 || capacity > kMaxCapacity) {
        MarkGarbled(engine->garbled);
      } else {
        engine->capacity = capacity;
      }
      return true;
    }
    for (const EngineKey& known : kEngineKeys) {
      if (!absl::ConsumePrefix(&key, known.prefix)) continue;
      FdinfoEngine* const engine = FindOrAdd(info_.engines, key);
      if (engine == nullptr) return true;
      engine->*known.field = ParseQuantity(value, known.units);
      // Busy cycles alone cannot be converted to time, because the frequency changes.
      if (known.field == &FdinfoEngine::busy_nanoseconds ||
          known.field == &FdinfoEngine::total_cycles) {
        // xe gives an SR-IOV function a clock that stays at 0.
        engine->counted = engine->total_cycles != 0U || engine->busy_nanoseconds;
        if (!(engine->*known.field)) MarkGarbled(engine->garbled);
      }
      info_.damaged = info_.damaged || !(engine->*known.field);
      return true;
    }
    return false;
  }

  void ParseRegionLine(std::string_view key, std::string_view value) {
    for (const RegionKey& known : kRegionKeys) {
      if (!absl::ConsumePrefix(&key, known.prefix)) continue;
      FdinfoRegion* const region = FindOrAdd(info_.regions, key);
      if (region == nullptr) return;
      const std::optional<uint64_t> bytes = ParseQuantity(value, kSize);
      if (bytes && *bytes <= kMaxMemoryBytes) {
        region->*known.field = bytes;
      } else if (known.field == &FdinfoRegion::resident || known.field == &FdinfoRegion::legacy) {
        MarkGarbled(region->garbled);
      } else {
        info_.damaged = true;
      }
      return;
    }
  }

  Fdinfo info_;
  bool identity_garbled_ = false;
};

}  // namespace

std::optional<uint64_t> FdinfoRegion::Used() const {
  if (garbled) return std::nullopt;
  if (resident) return resident;
  return legacy ? legacy : total;
}

absl::StatusOr<Fdinfo> ParseFdinfo(std::string_view text) {
  // The kernel ends each line with a newline. Without one, only a unit proves a number complete.
  const std::string_view last = text.substr(text.rfind('\n') + 1);
  const bool whole =
      last.empty() || last.ends_with(" ns") || last.ends_with("iB") || last.ends_with("Hz");
  if (!whole) text.remove_suffix(last.size());
  Parser parser;
  for (const std::string_view line : absl::StrSplit(text, '\n')) parser.ParseLine(line);
  if (!whole) parser.MarkTruncated();
  return std::move(parser).Finish();
}

}  // namespace accelstat
