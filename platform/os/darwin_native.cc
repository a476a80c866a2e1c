#include <fcntl.h>
#include <sys/event.h>
#include <unistd.h>

#include <cstdlib>

#include "platform/os/native.h"

namespace accelstat::native {

bool IsMac() { return true; }

// On macOS, CLOCK_MONOTONIC keeps running during sleep.
clockid_t MonotonicClock() { return CLOCK_UPTIME_RAW; }

bool HasRealProc(const std::string& /*root*/) { return false; }

bool IsKernelFile(int /*descriptor*/) { return false; }

void KeepHeapSmall() {}

bool HasLentCapabilities() { return false; }
void ShelveCapabilities() {}
void UseCapabilities() {}
void DropCapabilities() {}

std::optional<clockid_t> CpuClockOf(int /*pid*/) { return std::nullopt; }

absl::StatusOr<std::unique_ptr<PerfGroup>> OpenPerf(uint32_t /*type*/, int /*cpu*/,
                                                    const std::vector<uint64_t>& /*configs*/) {
  return absl::UnimplementedError("macOS has no perf counters");
}

uint64_t ResidentUnitBytes() { return 1; }

bool OpenPipe(std::array<int, 2>& ends) {
  if (pipe(ends.data()) != 0) return false;
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return true;
}

absl::Time ModificationTime(const struct stat& info) {
  return absl::TimeFromTimespec(info.st_mtimespec);
}

FileDescriptor WatchWrites(const std::string& /*path*/, int file) {
  FileDescriptor notices(kqueue());
  struct kevent change {};
  EV_SET(&change, file, EVFILT_VNODE, EV_ADD | EV_CLEAR, NOTE_WRITE | NOTE_ATTRIB, 0, nullptr);
  if (kevent(notices.get(), &change, 1, nullptr, 0, nullptr) < 0) return FileDescriptor();
  return notices;
}

void ClearWriteNotices(int notices) {
  struct kevent event {};
  const timespec no_wait{};
  kevent(notices, nullptr, 0, &event, 1, &no_wait);
}

NamelessFile OpenNamelessFile() {
  std::string name = "/tmp/accelstat.XXXXXX";
  FileDescriptor file(mkostemp(name.data(), O_CLOEXEC));
  if (file.get() >= 0) unlink(name.c_str());
  std::string path = absl::StrCat("/dev/fd/", file.get());
  return {std::move(file), std::move(path)};
}

// macOS has no such call, so only the watchdog process ends the child.
void DieWithParent() {}

void AdoptOrphans() {}

void NameThisProcess(const char* /*name*/) {}

void CloseFrom(int lowest) {
  for (int fd = lowest; fd < 4096; ++fd) close(fd);
}

}  // namespace accelstat::native
