#include "profiles/own_time.h"

#include <algorithm>

namespace accelstat::profiles {
namespace {

// Half of it is still more than the million events at which ONNX Runtime stops.
constexpr size_t kMaxSpans = 2'040'000;
constexpr size_t kMaxThreads = 16'384;
constexpr size_t kMaxNesting = 64;

// The ends are not compared: start and duration are each rounded down, so an inner call can seem to
// end after the outer one.
bool Encloses(double start, double duration, double inner_start, double inner_duration) {
  return start <= inner_start && inner_start < start + duration && inner_duration <= duration;
}

}  // namespace

void OwnTime::Add(ThreadId id, const Call& call) {
  if (call.duration == 0) return take_(call, 0);
  if (spans_ >= kMaxSpans || threads_.size() >= kMaxThreads) ForgetOldest();
  Thread& thread = threads_[id];
  thread.last_used = ++calls_;
  if (AddAroundOpen(thread, call)) return;

  double inside = 0;
  while (!thread.open.empty()) {
    const auto& [last, own] = thread.open.back();
    if (last.node != call.node) {
      if (thread.open.size() < kMaxNesting &&
          Encloses(last.start, last.duration, call.start, call.duration)) {
        break;
      }
      // Each of these contains the one before.
      if (Encloses(call.start, call.duration, last.start, last.duration)) inside = last.duration;
    }
    if (thread.open.size() == 1 && last.start < call.start) {
      thread.earlier.push_back({last.start, last.duration});
      ++spans_;
    }
    take_(last, std::max(own, 0.0));
    thread.open.pop_back();
  }
  while (!thread.earlier.empty() && thread.earlier.back().start >= call.start) {
    const Span& span = thread.earlier.back();
    if (Encloses(call.start, call.duration, span.start, span.duration)) inside += span.duration;
    thread.earlier.pop_back();
    --spans_;
  }

  const double own = std::max(call.duration - inside, 0.0);
  // What is inside this call has been taken from the outer one already.
  if (!thread.open.empty()) thread.open.back().own -= own;
  thread.open.push_back({call, own});
}

// In the order of starts, calls of one microsecond come in any order. So the inner ones must stay
// open, for the calls inside them that are still to come.
bool OwnTime::AddAroundOpen(Thread& thread, const Call& call) {
  const auto inner = std::find_if(thread.open.begin(), thread.open.end(), [&](const Open& open) {
    return open.call.start == call.start && open.call.duration < call.duration &&
           open.call.node != call.node;
  });
  if (inner == thread.open.end() || thread.open.size() >= kMaxNesting) return false;
  const double own = call.duration - inner->call.duration;
  if (inner != thread.open.begin()) (inner - 1)->own -= own;
  thread.open.insert(inner, {call, own});
  return true;
}

void OwnTime::AddRun(ThreadId id, double start) {
  const auto found = threads_.find(id);
  if (found == threads_.end()) return;
  Thread& thread = found->second;
  // In the order of starts, a call of the same microsecond can come before its run.
  if (!thread.open.empty() && thread.open.front().call.start == start) return;
  Settle(thread);
  threads_.erase(found);
}

void OwnTime::Finish() {
  for (auto& [id, thread] : threads_) Settle(thread);
  threads_.clear();
}

void OwnTime::Settle(Thread& thread) {
  for (const Open& open : thread.open) take_(open.call, std::max(open.own, 0.0));
  spans_ -= thread.earlier.size();
}

void OwnTime::ForgetOldest() {
  const bool too_many_spans = spans_ >= kMaxSpans;
  for (auto next = threads_.begin(); next != threads_.end();) {
    Thread& thread = next->second;
    if (too_many_spans) {
      const size_t half = (thread.earlier.size() + 1) / 2;
      thread.earlier.erase(thread.earlier.begin(),
                           thread.earlier.begin() + static_cast<ptrdiff_t>(half));
      spans_ -= half;
    } else if (calls_ - thread.last_used >= kMaxThreads / 2) {
      Settle(thread);
      next = threads_.erase(next);
      continue;
    }
    ++next;
  }
}

}  // namespace accelstat::profiles
