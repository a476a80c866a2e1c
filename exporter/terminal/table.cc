#include "exporter/terminal/table.h"

#include "exporter/terminal/details.h"
#include "exporter/terminal/device_rows.h"
#include "exporter/terminal/notes.h"
#include "exporter/terminal/process_rows.h"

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
