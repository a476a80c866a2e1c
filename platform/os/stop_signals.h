// Lets a command put things back before a signal ends it.
#pragma once

#include <chrono>
#include <optional>

namespace accelstat {

// While one exists, SIGINT, SIGTERM and SIGHUP are only noted, each once: a second of the same kind
// ends us at once. One that was ignored stays so. A broken pipe makes a write fail.
class StopSignals {
 public:
  // With `pass_on`, the signal takes its usual course when this is destroyed, as a shell expects.
  explicit StopSignals(bool pass_on);
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  bool stopped() const { return signal() != 0; }
  int signal() const;  // The one that has come, or 0.
  // It can be read once a signal has come.
  int descriptor() const;

  // Returns false as soon as a signal has come. Without a time, it waits for one.
  bool SleepUntil(std::optional<std::chrono::steady_clock::time_point> time) const;

 private:
  bool pass_on_;
};

}  // namespace accelstat
