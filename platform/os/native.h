// The few system calls that differ between Linux and macOS. CMake picks the implementation.
#pragma once

#include <sys/stat.h>

#include <array>
#include <ctime>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "platform/os/os.h"
#include "util/posix.h"

namespace accelstat::native {

bool IsMac();

// Returns a clock that stands still while the machine is suspended.
clockid_t MonotonicClock();

// Returns true if /proc under `root` is a real procfs.
bool HasRealProc(const std::string& root);
bool IsKernelFile(int descriptor);  // True for procfs and sysfs.
std::optional<clockid_t> CpuClockOf(int pid);

// Must be called before any thread is started.
void KeepHeapSmall();

// Capabilities that setcap has put on the binary are for reading the machine, not for the files and
// programs that a user names. So the main thread suspends them, and each probe's thread raises
// them. These calls leave alone what the user has anyway, and are safe between fork and exec.
bool HasLentCapabilities();
void ShelveCapabilities();
void UseCapabilities();
void DropCapabilities();

absl::StatusOr<std::unique_ptr<PerfGroup>> OpenPerf(uint32_t type, int cpu,
                                                    const std::vector<uint64_t>& configs);

// Returns the unit of rusage's ru_maxrss.
uint64_t ResidentUnitBytes();

// Both ends are closed on exec.
bool OpenPipe(std::array<int, 2>& ends);

absl::Time ModificationTime(const struct stat& info);

// Returns a descriptor that a change to the file makes readable, until ClearWriteNotices(). `file`
// is a descriptor for `path`. The result is -1 on failure.
FileDescriptor WatchWrites(const std::string& path, int file);
void ClearWriteNotices(int notices);

// A temporary file that is never left behind. On Linux it needs no writable folder.
struct NamelessFile {
  FileDescriptor descriptor;
  std::string path;  // For a child that inherits the descriptor.
};
NamelessFile OpenNamelessFile();

// These are safe between fork and exec.
void DieWithParent();
void AdoptOrphans();  // Adopts orphaned descendants, on Linux only.
void NameThisProcess(const char* name);
void CloseFrom(int lowest);

}  // namespace accelstat::native
