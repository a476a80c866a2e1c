// The few system calls in which Linux and macOS differ. CMake picks the file that makes them.
#pragma once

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

// One that stands still while the machine is suspended.
clockid_t MonotonicClock();

// Whether /proc under `root` is the kernel's own.
bool HasRealProc(const std::string& root);
bool IsKernelFile(int descriptor);  // Of procfs or sysfs.
std::optional<clockid_t> CpuClockOf(int pid);

// Call it before any thread is started.
void KeepHeapSmall();

// Capabilities that setcap has put on our file are for reading the machine, and not for the files
// and programs that a user names. So the first thread shelves them, and each probe's takes them up.
// These do nothing for those that a user has anyway, and are safe between fork and exec.
bool HasLentCapabilities();
void ShelveCapabilities();
void UseCapabilities();
void DropCapabilities();

absl::StatusOr<std::unique_ptr<PerfGroup>> OpenPerf(uint32_t type, int cpu,
                                                    const std::vector<uint64_t>& configs);

// Of rusage's ru_maxrss.
uint64_t ResidentUnitBytes();

// Both ends are closed on exec.
bool OpenPipe(std::array<int, 2>& ends);

// A file that needs no writable folder where that can be done, and is never left behind.
struct NamelessFile {
  FileDescriptor descriptor;
  std::string path;  // For a child that inherits the descriptor.
};
NamelessFile OpenNamelessFile();

// These are safe between fork and exec.
void DieWithParent();
void AdoptOrphans();  // Of our descendants, where that can be done.
void NameThisProcess(const char* name);
void CloseFrom(int lowest);

}  // namespace accelstat::native
