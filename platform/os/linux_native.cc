#include <fcntl.h>
#include <linux/magic.h>
#include <malloc.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <csignal>

#include "platform/os/native.h"

namespace accelstat::native {

bool IsMac() { return false; }

clockid_t MonotonicClock() { return CLOCK_MONOTONIC; }

bool HasRealProc(const std::string& root) {
  // Checks loadavg, because lxcfs replaces that file with one whose last pid is made up.
  struct statfs info {};
  return statfs((root + "/proc/loadavg").c_str(), &info) == 0 && info.f_type == PROC_SUPER_MAGIC;
}

bool IsKernelFile(int descriptor) {
  struct statfs info {};
  return fstatfs(descriptor, &info) == 0 &&
         (info.f_type == PROC_SUPER_MAGIC || info.f_type == SYSFS_MAGIC);
}

// Computes what clock_getcpuclockid() returns, without its system call to check the process. See
// make_process_cpuclock() with CPUCLOCK_SCHED in linux/posix-timers.h.
std::optional<clockid_t> CpuClockOf(int pid) {
  return static_cast<clockid_t>(~static_cast<unsigned>(pid) << 3U | 2U);
}

// By default glibc gives each thread its own heap, and none of them ever shrinks.
void KeepHeapSmall() {
#ifdef M_ARENA_MAX
  mallopt(M_ARENA_MAX, 1);  // NOLINT(concurrency-mt-unsafe): there is no other thread yet.
  // Fast bins are swept at each large request, which costs more than they save.
  mallopt(M_MXFAST, 0);  // NOLINT(concurrency-mt-unsafe): likewise.
#endif
}

uint64_t ResidentUnitBytes() { return 1024; }

bool OpenPipe(std::array<int, 2>& ends) { return pipe2(ends.data(), O_CLOEXEC) == 0; }

absl::Time ModificationTime(const struct stat& info) {
  return absl::TimeFromTimespec(info.st_mtim);
}

FileDescriptor WatchWrites(const std::string& path, int /*file*/) {
  FileDescriptor notices(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  if (inotify_add_watch(notices.get(), path.c_str(), IN_MODIFY) < 0) return FileDescriptor();
  return notices;
}

void ClearWriteNotices(int notices) {
  std::array<char, 4096> events{};
  [[maybe_unused]] const ssize_t size = read(notices, events.data(), events.size());
}

// A path to our own descriptor works even if a wrapper script closes what it inherits. That path is
// not readable if we have capabilities, so the child's own descriptor is used then.
NamelessFile OpenNamelessFile() {
  FileDescriptor file(memfd_create("accelstat", MFD_CLOEXEC));
  std::string holder = "self";
  std::array<char, 16> own_pid{};
  if (prctl(PR_GET_DUMPABLE) == 1 &&
      readlink("/proc/self", own_pid.data(), own_pid.size() - 1) > 0) {
    holder = own_pid.data();
  }
  std::string path = absl::StrCat("/proc/", holder, "/fd/", file.get());
  return {std::move(file), std::move(path)};
}

void DieWithParent() { prctl(PR_SET_PDEATHSIG, SIGKILL); }

void AdoptOrphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

// Not prctl(): a sanitizer wraps that in a lock, which another thread may have held at the fork.
void NameThisProcess(const char* name) { syscall(SYS_prctl, PR_SET_NAME, name, 0, 0, 0); }

void CloseFrom(int lowest) {
  if (syscall(SYS_close_range, lowest, ~0U, 0U) == 0) return;
  for (int fd = lowest; fd < 4096; ++fd) close(fd);
}

}  // namespace accelstat::native
