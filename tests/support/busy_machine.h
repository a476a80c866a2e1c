// Fake machines under a steady load, on which things come and go when told.
#pragma once

#include <memory>

#include "platform/probes/selection.h"
#include "tests/support/faulty_os.h"

namespace accelstat {

// For one thread, while other threads use its Os.
class BusyMachine {
 public:
  static constexpr int kJobs = 4;
  static constexpr int kDevices = 3;

  struct Successor {
    bool same_pid = false;
    bool new_names = false;  // Of the process, its pod and its model.
  };

  virtual ~BusyMachine() = default;

  // A second passes.
  virtual void Tick() = 0;
  // The job's process is gone at once, and another does the same work.
  virtual void Restart(int job, Successor successor) = 0;
  // A device that comes back counts from 0.
  virtual void SetPlugged(int device, bool plugged) = 0;
  // The monotonic clock stands still meanwhile.
  virtual void Suspend(int seconds) = 0;

  // These two do nothing where no vendor's tool runs. The first returns once one does.
  virtual void AwaitTool() {}
  virtual void KillTool() {}

  const std::shared_ptr<FaultyOs> shared_os = std::make_shared<FaultyOs>();
  ProbeOptions options;
};

// Has what no real one has together, so that every probe has work: an Arc card, Intel's NPU, a
// Genio's Mali and APU, and an Inferentia with its monitor. Each job is in a pod.
std::unique_ptr<BusyMachine> MakeBusyLinux();

// Only one may exist at a time.
std::unique_ptr<BusyMachine> MakeBusyMac();

}  // namespace accelstat
