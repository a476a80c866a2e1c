// An Os that records the responses of another Os, and an Os that replays such a capture.
#pragma once

#include <memory>

#include "platform/capture/capture.h"
#include "platform/os/os.h"

namespace accelstat::capture {

class CapturingOs : public Os {
 public:
  // Returns the capture so far, not yet redacted.
  virtual Capture Kept() = 0;
};

std::shared_ptr<CapturingOs> MakeCapturingOs(std::shared_ptr<Os> os);

// A replay touches no file and starts no program. After the last sample, its clocks stand still.
std::shared_ptr<Os> MakeReplayOs(Capture capture);

}  // namespace accelstat::capture
