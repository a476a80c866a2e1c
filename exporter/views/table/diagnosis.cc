#include "exporter/views/table/diagnosis.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "exporter/views/summary.h"

namespace accelstat {
namespace {

// Lines are not wrapped, so that users can copy a command or search for an error.
std::string RenderSource(const Source& source, const std::string& name) {
  std::string text = absl::StrFormat("  %-8s %s: %s\n", Name(source.state), name, source.detail);
  if (!source.cure.empty()) absl::StrAppendFormat(&text, "  %-8s -> %s\n", "", source.cure);
  return text;
}

}  // namespace

std::string RenderDiagnosis(const Snapshot& snapshot, Charset charset) {
  std::string text = "accelstat " + snapshot.accelstat_version;
  if (snapshot.host && !snapshot.host->os.empty())
    absl::StrAppend(&text, " on ", snapshot.host->os);
  text += "\n";
  for (const Device& device : snapshot.devices) {
    std::vector<std::string> parts;
    if (!device.model.empty()) parts.push_back(device.model);
    if (!device.driver.empty()) parts.push_back("driver " + device.driver);
    if (!device.bus_id.empty()) parts.push_back("at " + device.bus_id);
    absl::StrAppend(&text, "\n", device.name, ": ", absl::StrJoin(parts, ", "), "\n");
    for (const ProbeState& probe : snapshot.probes) {
      for (const Source& source : probe.sources) {
        if (source.device == device.name) text += RenderSource(source, source.name);
      }
    }
  }
  for (const ProbeState& probe : snapshot.probes) {
    std::string lines;
    for (const Source& source : probe.sources) {
      if (FindDevice(snapshot, source.device) != nullptr) continue;
      lines += RenderSource(
          source, absl::StrCat(source.name, source.device.empty() ? "" : " of ", source.device));
    }
    if (!lines.empty()) absl::StrAppend(&text, "\n", probe.name, " probe\n", lines);
  }
  return ForTerminal(text, charset);
}

}  // namespace accelstat
