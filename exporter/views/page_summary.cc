#include "exporter/views/page_summary.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "exporter/views/details.h"
#include "exporter/views/explanations.h"
#include "exporter/views/headline.h"
#include "metrics/snapshot_json.h"
#include "util/json_writer.h"

namespace accelstat {

// These two are outside the unnamed namespace, so that JsonWriter finds them beside their structs.
static void Fields(JsonWriter& json, const ProcessWarning& warning) {
  json.Field("application", warning.application);
  json.Field("text", warning.text);
}

static void Fields(JsonWriter& json, const MissingFigures& missing) {
  json.Field("figures", missing.figures);
  json.Field("cause", missing.why.cause);
  json.Field("cure", missing.why.cure);
}

namespace {

struct CardSummary {
  std::string device;  // Empty for the host.
  std::vector<std::string> alarms;
  std::vector<std::string> details;
  std::vector<MissingFigures> missing;
};

struct PageSummary {
  std::string headline;
  std::vector<ProcessWarning> warnings;
  std::vector<CardSummary> cards;
};

void Fields(JsonWriter& json, const CardSummary& card) {
  json.Field("device", card.device);
  json.Field("alarms", card.alarms);
  json.Field("details", card.details);
  json.Field("missing", card.missing);
}

void Fields(JsonWriter& json, const PageSummary& summary) {
  json.Field("headline", summary.headline);
  json.Field("warnings", summary.warnings);
  json.Field("cards", summary.cards);
}

CardSummary SummarizeHost(const Snapshot& snapshot) {
  CardSummary card{.missing = FindMissingHostFigures(snapshot)};
  if (snapshot.host) {
    card.alarms = HostAlarms(*snapshot.host);
    card.details = HostExtras(*snapshot.host, Charset::kUtf8);
    card.details.resize(card.details.size() - card.alarms.size());
  }
  return card;
}

}  // namespace

std::string ToJsonWithSummary(const Snapshot& snapshot, std::vector<ProcessWarning> fallbacks) {
  PageSummary summary{.headline = Headline(snapshot)};
  for (const std::string& name : snapshot.missing_devices) {
    summary.warnings.push_back({.text = name + " has vanished. The kernel's log may say why."});
  }
  for (ProcessWarning& warning : fallbacks) summary.warnings.push_back(std::move(warning));
  for (const Device& device : snapshot.devices) {
    summary.cards.push_back({device.name, DeviceAlarms(device), DeviceDetails(device),
                             FindMissingFigures(device, snapshot)});
  }
  summary.cards.push_back(SummarizeHost(snapshot));
  const std::string json = ToJson(snapshot);
  return absl::StrCat(absl::StripSuffix(json, "}\n"), R"(,"summary":)", JsonWriter::Write(summary),
                      "}\n");
}

}  // namespace accelstat
