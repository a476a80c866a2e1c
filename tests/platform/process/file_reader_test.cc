#include "platform/process/file_reader.h"

#include <condition_variable>
#include <future>

#include "gmock/gmock.h"
#include "tests/support/faulty_os.h"

namespace accelstat {
namespace {

// Every read of descriptor 5's fdinfo hangs until Release().
class HungFiles : public ::testing::Test {
 protected:
  struct Lock {
    std::mutex mutex;
    std::condition_variable changed;
    bool held = true;
    size_t waiters = 0;
  };

  HungFiles() {
    os->plan = [driver = driver_lock](const std::string& path) {
      if (!path.ends_with("/fdinfo/5")) return Fault();
      std::unique_lock lock(driver->mutex);
      ++driver->waiters;
      driver->changed.notify_all();
      driver->changed.wait(lock, [&] { return !driver->held; });
      return Fault();
    };
  }
  ~HungFiles() override { Release(); }

  void Release() {
    const std::lock_guard lock(driver_lock->mutex);
    driver_lock->held = false;
    driver_lock->changed.notify_all();
  }

  ProcessFileReader::Request File(int pid, const std::string& name) {
    const std::string path = absl::StrCat("/proc/", pid, "/", name);
    const std::lock_guard lock(os->mutex);
    os->inner.files[path] = "text";
    return {path, pid, "app"};
  }

  std::shared_ptr<Lock> driver_lock = std::make_shared<Lock>();
  std::shared_ptr<FaultyOs> os = std::make_shared<FaultyOs>();
  ProcessFileReader reader{os};
};

TEST_F(HungFiles, HangCostsOneThreadAndOnlyTheFilesOfThatKindAndProcess) {
  for (int round = 0; round < 3; ++round) {
    std::vector<bool> read;
    for (const auto& result :
         reader.ReadAll({File(1, "fdinfo/4"), File(10, "fdinfo/5"), File(10, "fdinfo/6"),
                         File(10, "cmdline"), File(100, "fdinfo/4")})) {
      read.push_back(result.text.ok());
    }
    EXPECT_THAT(read, ::testing::ElementsAre(true, false, false, true, true));
  }
  EXPECT_EQ(reader.Diagnosis().value_or(Source()).detail,
            "app (pid 10): a read of /proc/10/fdinfo/5 has not returned");
  const std::lock_guard lock(driver_lock->mutex);
  EXPECT_EQ(driver_lock->waiters, 1);
}

TEST_F(HungFiles, ProcessThatHasExitedIsNotNamedAndItsPidCanBeReused) {
  EXPECT_FALSE(reader.Read(File(10, "fdinfo/5")).ok());
  reader.Forget(10);
  EXPECT_FALSE(reader.Diagnosis());
  EXPECT_TRUE(reader.Read(File(10, "fdinfo/4")).ok());
}

TEST_F(HungFiles, DriverThatHangsForEveryoneTakesALimitedNumberOfThreads) {
  // The threads hang at the same time, which keeps the test short.
  std::vector<std::future<bool>> reads;
  for (size_t pid = 1; pid <= ProcessFileReader::kMaxHungReads; ++pid) {
    reads.push_back(std::async(std::launch::async, [this, pid] {
      return reader.Read(File(static_cast<int>(pid), "fdinfo/5")).ok();
    }));
  }
  for (std::future<bool>& read : reads) EXPECT_FALSE(read.get());
  std::future<bool> one_more =
      std::async(std::launch::async, [this] { return reader.Read(File(99, "fdinfo/5")).ok(); });
  EXPECT_EQ(one_more.wait_for(std::chrono::seconds(1)), std::future_status::timeout);
  Release();
  one_more.wait();
}

}  // namespace
}  // namespace accelstat
