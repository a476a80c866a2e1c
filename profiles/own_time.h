// Takes the time of nested calls out of the calls that contain them, as a loop's body out of the
// loop. Calls may come in the order of their ends or of their starts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <utility>
#include <vector>

namespace accelstat::profiles {

struct Call {
  size_t node = 0;
  uint64_t run = 0;
  double start = 0;
  double duration = 0;
};

class OwnTime {
 public:
  using ThreadId = std::pair<int64_t, int64_t>;  // The process and the thread.

  // `take` gets each call once, with its own time, as soon as that is settled.
  explicit OwnTime(std::function<void(const Call&, double own)> take) : take_(std::move(take)) {}

  void Add(ThreadId id, const Call& call);

  // Tells of a whole run, which no call contains, so that earlier calls can be forgotten.
  void AddRun(ThreadId id, double start);

  void Finish();

 private:
  struct Open {
    Call call;
    double own = 0;
  };
  struct Span {
    double start = 0;
    double duration = 0;
  };
  struct Thread {
    std::vector<Open> open;     // Each contains the next.
    std::vector<Span> earlier;  // Outermost calls, which a later one may turn out to contain.
    uint64_t last_used = 0;
  };

  static bool AddAroundOpen(Thread& thread, const Call& call);
  void Settle(Thread& thread);
  void ForgetOldest();

  std::function<void(const Call&, double)> take_;
  std::map<ThreadId, Thread> threads_;
  uint64_t calls_ = 0;
  size_t spans_ = 0;  // In `earlier`, of all threads.
};

}  // namespace accelstat::profiles
