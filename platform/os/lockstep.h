// Keeps the supervisors' threads in step with the samples of a capture, so that a replay sees a
// tool's output and restarts at the same points as the capture did.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>

namespace accelstat {

// Thread-safe. A member is a thread that alternates between doing all that it can and Rest().
class Lockstep {
 public:
  void Join(const void* member);
  void Leave(const void* member);

  // Ends the member's turn. Returns when Sync() asks for another, or after a moment, so that the
  // member can drain a pipe or notice that it must stop.
  void Rest(const void* member);

  // Returns once each member has taken a whole turn that began after this call.
  void Sync();

 private:
  struct Rounds {
    uint64_t begun = 0;
    uint64_t finished = 0;
  };

  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t round_ = 0;
  std::map<const void*, Rounds> members_;
};

}  // namespace accelstat
