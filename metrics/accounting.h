// What a device's sources can prove. A probe declares it, and Decide() in decision.h relies on it,
// so that no view, verdict or alert rule needs to know a vendor.
//
// A probe says to whom time is attributed through its readings: a client with engines gives time
// per process, and an owner with `members` or `service` stands for an app or a service.
#pragma once

#include <string>
#include <vector>

namespace accelstat {

// The defaults describe exact sources: they list every user, and count all work at once.
struct Accounting {
  // A process can use the device without being listed on it.
  bool users_hidden = false;
  // Names a kind of work that the time per process leaves out. See ClientReading::uncounted.
  std::string uncounted_work;
  // Names the engine whose busy time includes that of all the other engines that run models.
  std::string total_engine;
  // A client's time is counted only when its work is switched out, which steady work may never be.
  bool omits_running_work = false;
  // How long after the work the busy time shows it, for a source that is read rarely.
  double delay_seconds = 0;
  // Each sample of the load names only one process, so a busy neighbour can hide a process's work.
  // It takes this many seconds of samples to make that unlikely.
  double sampling_seconds = 0;

  // These two say that a zero does not prove that the device was idle.
  bool busy_misses_work = false;
  bool awake_misses_work = false;
  // Every job raises an interrupt, so a count that stands still proves that the device was idle.
  bool interrupt_per_job = false;

  // Merely having the device open raises its power, so a rise in power is no sign of work.
  bool holding_raises_power = false;
  // How long the device stays awake after it is merely opened or closed.
  double wake_seconds = 0;
  // The share of the time for which accelstat's own reads can keep the device awake.
  double awake_noise_ratio = 0;
  // The parts, among those with awake time, that only code video.
  std::vector<std::string> media_parts;
};

}  // namespace accelstat
