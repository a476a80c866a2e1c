// A door that keeps what comes through another, and one that answers from what was kept.
#pragma once

#include <memory>

#include "platform/capture/capture.h"
#include "platform/os/os.h"

namespace accelstat::capture {

class CapturingOs : public Os {
 public:
  // So far, and not yet masked.
  virtual Capture Kept() = 0;
};

std::shared_ptr<CapturingOs> MakeCapturingOs(std::shared_ptr<Os> os);

// It touches nothing and starts nothing. After the last sample its clocks stand still.
std::shared_ptr<Os> MakeReplayOs(Capture capture);

}  // namespace accelstat::capture
