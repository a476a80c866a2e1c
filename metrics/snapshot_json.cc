#include "metrics/snapshot_json.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "metrics/snapshot_fields.h"
#include "util/json_reader.h"
#include "util/json_writer.h"

namespace accelstat {

std::string ToJson(const Snapshot& snapshot) { return JsonWriter::Write(snapshot) + "\n"; }

absl::StatusOr<Snapshot> ParseSnapshot(std::string_view json) {
  json = absl::StripAsciiWhitespace(json);
  if (JsonReader::HasTooManyValues(json)) {
    return absl::DataLossError("the text has too many values for a snapshot of its size");
  }
  simdjson::dom::parser parser;
  simdjson::dom::element root;
  if (parser.parse(json.data(), json.size()).get(root) != simdjson::SUCCESS) {
    const bool cut = json.starts_with("{\"version\":");
    return absl::DataLossError(cut ? "the snapshot is cut off or damaged"
                                   : "the text is not an accelstat snapshot");
  }
  int64_t version = 0;
  std::string_view writer;
  if (root["version"].get(version) != simdjson::SUCCESS || version < 1 ||
      root["accelstat_version"].get(writer) != simdjson::SUCCESS || writer.empty() ||
      !root["time"].is_string()) {
    return absl::DataLossError("the text is not an accelstat snapshot");
  }
  if (version > kSnapshotVersion) {
    return absl::UnimplementedError(absl::StrCat("the snapshot has version ", version,
                                                 " of the format, which needs a newer accelstat"));
  }
  if (!root["devices"].is_array())
    return absl::DataLossError("the snapshot has no field 'devices'");
  Snapshot snapshot;
  if (const std::optional<std::string> field = JsonReader::Read(root, json.size(), snapshot)) {
    return absl::DataLossError(absl::StrCat("the field '", *field, "' is damaged"));
  }
  return snapshot;
}

}  // namespace accelstat
