// Tells whether opening and closing a GPU's node could light a blanked console.
#pragma once

#include "absl/status/status.h"
#include "platform/linux/drm/devices.h"
#include "platform/process/process_scanner.h"

namespace accelstat {

// When the last open node of a GPU is closed, even a render node, the kernel restores the text
// console and so turns the monitor on: see drm_lastclose() in drm_file.c. Returns NotFound if the
// GPU has a monitor and no process is seen to hold a node. This does not wake the GPU.
//
// Keeping a node open would be worse: the console would not return after a display server crashed.
absl::Status CheckCloseIsHarmless(Os& os, ProcessScanner& scanner, const DrmDevice& device);

}  // namespace accelstat
