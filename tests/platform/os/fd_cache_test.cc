#include "platform/os/fd_cache.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"

namespace accelstat {
namespace {

class KeptFilesOfAFolder : public ::testing::Test {
 protected:
  KeptFilesOfAFolder() { std::ofstream(file) << "first"; }
  ~KeptFilesOfAFolder() override { unlink(file.c_str()); }

  void Offer(const std::string& path) {
    kept.Offer(path, FileDescriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC)));
  }
  std::optional<std::string> Read(const std::string& path) { return kept.Read(path, 0, 100); }

  const std::string file = absl::StrCat(::testing::TempDir(), "/accelstat-kept-", getpid());
  FdCache kept;
};

TEST_F(KeptFilesOfAFolder, ProcessesThatAreReadOnceLeaveRoom) {
  for (int pid = 1; pid <= 1000; ++pid) Offer(absl::StrCat("/proc/", pid, "/stat"));
  EXPECT_EQ(Read("/proc/1/stat"), std::nullopt);
  Offer("/proc/7/fdinfo/3");
  Offer("/proc/7/fdinfo/3");
  EXPECT_EQ(Read("/proc/7/fdinfo/3"), "first");
}

TEST_F(KeptFilesOfAFolder, ChangeIsSeenAndAReplacedFileIsLetGo) {
  Offer("/proc/stat");
  Offer("/proc/stat");
  std::ofstream(file) << "second";
  EXPECT_EQ(Read("/proc/stat"), "second");
  std::filesystem::remove(file);
  std::ofstream(file) << "third";
  EXPECT_EQ(Read("/proc/stat"), std::nullopt);
}

TEST_F(KeptFilesOfAFolder, FileThatMayHoldALockIsNotKept) {
  Offer("/sys/kernel/debug/mali0/gpu_memory");
  Offer("/sys/kernel/debug/mali0/gpu_memory");
  EXPECT_EQ(Read("/sys/kernel/debug/mali0/gpu_memory"), std::nullopt);
}

}  // namespace
}  // namespace accelstat
