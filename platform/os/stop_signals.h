// Lets a command clean up before a signal ends the program.
#pragma once

#include <chrono>
#include <optional>

namespace accelstat {

// While this object exists, the first SIGINT, SIGTERM or SIGHUP is only recorded, and a second of
// the same kind ends the program. An ignored signal stays ignored. A broken pipe makes a write
// fail.
class StopSignals {
 public:
  // With `pass_on`, the destructor raises the signal again, as a shell expects.
  explicit StopSignals(bool pass_on);
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  bool stopped() const { return signal() != 0; }
  int signal() const;  // The signal that arrived, or 0.
  // Returns a descriptor that becomes readable when a signal arrives.
  int descriptor() const;

  // Returns false as soon as a signal arrives. Without a time, waits until one does.
  bool SleepUntil(std::optional<std::chrono::steady_clock::time_point> time) const;

 private:
  bool pass_on_;
};

}  // namespace accelstat
