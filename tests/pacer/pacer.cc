// A library for LD_PRELOAD that makes a program wait while the simulator is late.
//
// A kernel's counters are current whenever they are read. The simulator's are as old as its last
// tick, which on a loaded machine can be hundreds of milliseconds. accelstat reads the clock before
// each read of a probe, so this library holds it there. The time that it returns is the real one.
// tests/simulator/pacer.py is the other half.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <ctime>

namespace {

// A simulator that is later than this may have died. A probe would count as stuck after 2 s.
constexpr int64_t kMaxLateNanoseconds = 1'500'000'000;

// A thread that has read the clock this recently is in the middle of a probe's read. To hold it
// there would put a late time on a value that it has already read.
constexpr int64_t kSameReadNanoseconds = 5'000'000;

// When the simulator's files go out of date, in nanoseconds on the monotonic clock.
const std::atomic<int64_t>* expiry = nullptr;

__attribute__((constructor)) void MapExpiry() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread has started yet.
  const char* const path = std::getenv("PACER_EXPIRY_FILE");
  const int file = path == nullptr ? -1 : open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  const void* const memory = mmap(nullptr, sizeof *expiry, PROT_READ, MAP_SHARED, file, 0);
  close(file);
  if (memory != MAP_FAILED) expiry = static_cast<const std::atomic<int64_t>*>(memory);
}

int ReadRealClock(clockid_t clock, timespec* time) {
  return static_cast<int>(syscall(SYS_clock_gettime, clock, time));
}

int64_t RealNanoseconds() {
  timespec now{};
  ReadRealClock(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

bool IsSimulatorLate() {
  const int64_t late = RealNanoseconds() - expiry->load();
  return late > 0 && late < kMaxLateNanoseconds;
}

void WaitForSimulator() {
  thread_local int64_t last_call = 0;
  if (RealNanoseconds() - last_call > kSameReadNanoseconds) {
    while (IsSimulatorLate()) usleep(1000);
  }
  last_call = RealNanoseconds();
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  const int callers_errno = errno;
  if (expiry != nullptr) WaitForSimulator();
  errno = callers_errno;
  return ReadRealClock(clock, time);
}
