// Computes self time: a call's duration minus that of the calls nested in it, such as a loop's
// body. Calls may arrive in order of end time or of start time.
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

class SelfTime {
 public:
  using ThreadId = std::pair<int64_t, int64_t>;  // The process and the thread.

  // `take` receives each call once, with its self time, as soon as that time is final.
  explicit SelfTime(std::function<void(const Call&, double self_time)> take)
      : take_(std::move(take)) {}

  void Add(ThreadId id, const Call& call);

  // Records the start of a model run. No call contains a run, so earlier calls can be finalized.
  void AddRun(ThreadId id, double start);

  void Finish();

 private:
  struct OpenCall {
    Call call;
    double self_time = 0;
  };
  struct Span {
    double start = 0;
    double duration = 0;
  };
  struct Thread {
    std::vector<OpenCall> open;  // A stack: each call contains the next.
    std::vector<Span> earlier;   // Top-level calls that a later call may turn out to contain.
    uint64_t last_used = 0;
  };

  static bool InsertAroundOpenCall(Thread& thread, const Call& call);
  void Flush(Thread& thread);
  void EvictOldest();

  std::function<void(const Call&, double)> take_;
  std::map<ThreadId, Thread> threads_;
  uint64_t calls_ = 0;
  size_t spans_ = 0;  // The total size of `earlier` over all threads.
};

}  // namespace accelstat::profiles
