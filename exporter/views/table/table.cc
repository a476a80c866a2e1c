#include "exporter/views/table/table.h"

#include "exporter/views/details.h"
#include "exporter/views/notes.h"
#include "exporter/views/table/device_rows.h"
#include "exporter/views/table/process_rows.h"

namespace accelstat {

std::string RenderTable(const Snapshot& snapshot, Charset charset) {
  const DeviceRows devices = RenderDevices(snapshot.devices, charset);
  std::string text = devices.text;
  if (!snapshot.processes.empty()) text += "\n" + RenderProcesses(snapshot);
  if (snapshot.host) text += "\n" + Wrap("", HostDetails(*snapshot.host, charset), "   ");
  if (!devices.legend.empty()) text += Wrap("", devices.legend, "   ");
  for (const std::string& note : ProbeNotes(snapshot)) text += note + "\n";
  return ForTerminal(text, charset);
}

}  // namespace accelstat
