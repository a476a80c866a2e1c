#include "profiles/self_time.h"

#include <algorithm>

namespace accelstat::profiles {
namespace {

// Half of this still exceeds ONNX Runtime's limit of a million events.
constexpr size_t kMaxSpans = 2'040'000;
constexpr size_t kMaxThreads = 16'384;
constexpr size_t kMaxNesting = 64;

// The ends are not compared: start and duration are each rounded down, so an inner call can seem to
// end after the outer one.
bool Encloses(const Call& outer, const auto& inner) {
  return outer.start <= inner.start && inner.start < outer.start + outer.duration &&
         inner.duration <= outer.duration;
}

}  // namespace

void SelfTime::Add(ThreadId id, const Call& call) {
  if (call.duration == 0) return take_(call, 0);
  if (spans_ >= kMaxSpans || threads_.size() >= kMaxThreads) EvictOldest();
  Thread& thread = threads_[id];
  thread.last_used = ++calls_;
  if (InsertAroundOpenCall(thread, call)) return;

  double inside = 0;
  while (!thread.open.empty()) {
    const auto& [last, self_time] = thread.open.back();
    if (last.node != call.node) {
      if (thread.open.size() < kMaxNesting && Encloses(last, call)) break;
      // Each open call contains the previous one, so only the last duration counts.
      if (Encloses(call, last)) inside = last.duration;
    }
    if (thread.open.size() == 1 && last.start < call.start) {
      thread.earlier.push_back({last.start, last.duration});
      ++spans_;
    }
    take_(last, std::max(self_time, 0.0));
    thread.open.pop_back();
  }
  while (!thread.earlier.empty() && thread.earlier.back().start >= call.start) {
    const Span& span = thread.earlier.back();
    if (Encloses(call, span)) inside += span.duration;
    thread.earlier.pop_back();
    --spans_;
  }

  const double self_time = std::max(call.duration - inside, 0.0);
  // The calls nested in this call have already been subtracted from the outer call.
  if (!thread.open.empty()) thread.open.back().self_time -= self_time;
  thread.open.push_back({call, self_time});
}

// When sorted by start time, calls that start in the same microsecond come in any order. The inner
// calls must then stay open, because calls nested in them may still follow.
bool SelfTime::InsertAroundOpenCall(Thread& thread, const Call& call) {
  const auto inner =
      std::find_if(thread.open.begin(), thread.open.end(), [&](const OpenCall& open) {
        return open.call.start == call.start && open.call.duration < call.duration &&
               open.call.node != call.node;
      });
  if (inner == thread.open.end() || thread.open.size() >= kMaxNesting) return false;
  const double self_time = call.duration - inner->call.duration;
  if (inner != thread.open.begin()) (inner - 1)->self_time -= self_time;
  thread.open.insert(inner, {call, self_time});
  return true;
}

void SelfTime::AddRun(ThreadId id, double start) {
  const auto found = threads_.find(id);
  if (found == threads_.end()) return;
  Thread& thread = found->second;
  // When sorted by start time, a call may precede its run if both start in the same microsecond.
  if (!thread.open.empty() && thread.open.front().call.start == start) return;
  Flush(thread);
  threads_.erase(found);
}

void SelfTime::Finish() {
  for (auto& [id, thread] : threads_) Flush(thread);
  threads_.clear();
}

void SelfTime::Flush(Thread& thread) {
  for (const OpenCall& open : thread.open) take_(open.call, std::max(open.self_time, 0.0));
  spans_ -= thread.earlier.size();
}

void SelfTime::EvictOldest() {
  const bool too_many_spans = spans_ >= kMaxSpans;
  for (auto next = threads_.begin(); next != threads_.end();) {
    Thread& thread = next->second;
    if (too_many_spans) {
      const size_t half = (thread.earlier.size() + 1) / 2;
      thread.earlier.erase(thread.earlier.begin(),
                           thread.earlier.begin() + static_cast<ptrdiff_t>(half));
      spans_ -= half;
    } else if (calls_ - thread.last_used >= kMaxThreads / 2) {
      Flush(thread);
      next = threads_.erase(next);
      continue;
    }
    ++next;
  }
}

}  // namespace accelstat::profiles
