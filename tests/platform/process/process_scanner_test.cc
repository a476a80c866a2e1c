#include "absl/strings/str_replace.h"
#include "tests/support/rig.h"

namespace accelstat {
namespace {

using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::Not;
using ::testing::StartsWith;

constexpr char kAttached[] = "process_attached{device='gpu0',process='app'}";

class Scan : public Rig {
 protected:
  // As on a real /proc, where the last pid and the CPU clocks can be had.
  void UseShortcuts(int last_pid) {
    os.own_pid = 2;
    os.Set("/proc/loadavg", absl::StrCat("0.00 0.00 0.00 1/100 ", last_pid));
  }
};

TEST_F(Scan, NewProcessShowsInTheNextSampleWithAllItsWork) {
  Sample();
  SetProcess(100, "app", 30, 100'150);
  SetDescriptor(100, 5, I915Client(1, 0.25));
  Sample();
  EXPECT_EQ(Value("process_busy_seconds_total{device='gpu0',engine='render',process='app'}"), 0.25);
  EXPECT_EQ(Value("process_cpu_seconds_total{mode='user',process='app'}"), 0.3);
}

TEST_F(Scan, NewProcessIsFoundWithoutAListingAndItsThreadsAreNot) {
  UseShortcuts(99);
  Sample();
  UseShortcuts(101);
  for (const int id : {100, 101}) {
    SetProcess(id, "app");
    SetDescriptor(id, 5, I915Client(id, 0));
  }
  os.cpu_clocks[100] = absl::ZeroDuration();  // A thread has no such clock.
  os.touched.clear();
  EXPECT_EQ(Sample().processes.size(), 1);
  EXPECT_THAT(os.touched, Not(Contains("/proc")));
}

TEST_F(Scan, OldProcessThatOpensADeviceShowsWithinFifteenSecondsWithoutAWalkEachTime) {
  SetProcess(100, "app");
  Sample();
  SetDescriptor(100, 5, I915Client(1, 0));
  os.touched.clear();
  for (int second = 0; second < 14; ++second) Sample();
  EXPECT_EQ(Value(kAttached), 1);
  EXPECT_EQ(std::count(os.touched.begin(), os.touched.end(), "/proc/1/fd"), 1);
}

TEST_F(Scan, ProcessThatHasNotRunIsNotLookedAtAgain) {
  UseShortcuts(100);
  SetProcess(100, "app");
  os.cpu_clocks[100] = absl::Seconds(3);
  Sample();
  os.touched.clear();
  for (int second = 0; second < 30; ++second) Sample();
  EXPECT_THAT(os.touched, Not(Contains(StartsWith("/proc/100/"))));

  os.cpu_clocks[100] += absl::Microseconds(20);
  SetDescriptor(100, 5, I915Client(1, 0));
  for (int second = 0; second < 14; ++second) Sample();
  EXPECT_EQ(Value(kAttached), 1);
}

TEST_F(Scan, ReusedPidIsAnotherProcess) {
  SetProcess(100, "app", 5000);
  SetDescriptor(100, 5, I915Client(1, 0));
  Sample();
  EndProcess(100);
  SetProcess(100, "editor", 10, 100'150);
  EXPECT_THAT(Sample().processes, ::testing::IsEmpty());
}

TEST_F(Scan, ProcessWhoseMainThreadExitedIsReadThroughAnother) {
  os.Set("/proc/100/stat", "100 (app) Z 1 1 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 2 0 500 0 0 0");
  os.links["/proc/100/task/101/fd/5"] = "/dev/dri/renderD128";
  os.files["/proc/100/task/101/fdinfo/5"] = I915Client(1, 0);
  Sample();
  EXPECT_EQ(Value(kAttached), 1);
}

TEST_F(Scan, WatchedProcessShowsWithoutAnyDevice) {
  options.watch = *WatchList::Parse("olla*,train.py");
  SetProcess(100, "ollama");
  SetProcess(101, "python3");
  os.files["/proc/101/cmdline"] = std::string("python3\0train.py\0", 17);
  SetProcess(102, "editor");
  os.Set("/etc/passwd", "user:x:1000:1000::/:/bin/sh");
  Sample();
  SetProcess(100, "ollama", 150);
  ASSERT_EQ(Sample().processes.size(), 2);
  EXPECT_EQ(snapshot.processes[0].cpu_ratio, 1.5);
  EXPECT_EQ(snapshot.processes[0].user, "user");
  EXPECT_EQ(snapshot.processes[1].script, "train.py");
}

TEST_F(Scan, ContainerWithoutTheHostsProcessesIsNamed) {
  os.links["/proc/1/ns/pid"] = "pid:[4026532700]";
  Sample();
  EXPECT_THAT(Doctor("all processes"), ContainsRegex("^denied: .*container.*--pid=host"));
}

TEST_F(Scan, DescendantThatHasNotRunIsReportedWithoutARead) {
  options.watch = WatchList::DescendantsOf(1);
  UseShortcuts(100);
  SetProcess(100, "worker");
  os.Set("/proc/100/task/100/stat", os.files["/proc/100/stat"]);
  os.cpu_clocks[100] = absl::Seconds(3);
  Sample();
  os.touched.clear();
  for (int second = 0; second < 20; ++second) Sample();
  EXPECT_THAT(os.touched, Not(Contains(StartsWith("/proc/100/"))));
  EXPECT_EQ(snapshot.processes.back().cpu_ratio, 0);
  EXPECT_EQ(snapshot.processes.back().busiest_thread_ratio, 0);

  SetProcess(100, "worker", 50);
  os.Set("/proc/100/task/100/stat", os.files["/proc/100/stat"]);
  SetDescriptor(100, 5, I915Client(1, 0.25));
  os.cpu_clocks[100] += absl::Milliseconds(500);
  Sample();
  EXPECT_EQ(snapshot.processes.back().cpu_ratio, 0.5);
  EXPECT_EQ(snapshot.processes.back().busiest_thread_ratio, 0.5);
  EXPECT_EQ(Value("device_utilization_ratio{device='gpu0'}"), 0.25);
}

// A GPU with one client, whose driver's reference count has stood still for a while.
class QuietDriver : public Scan {
 protected:
  QuietDriver() {
    AddCard(1, "i915", "0000:00:02.0");
    SetReferences(1);
    SetProcess(50, "holder");
    SetDescriptor(50, 5, I915Client(1, 0));
    for (int second = 0; second < 15; ++second) Sample();  // The last sweep has just passed.
    os.touched.clear();
  }

  void SetReferences(int count) { os.Set("/sys/module/i915/refcnt", count); }

  void StartClient() {
    SetProcess(100, "app", 0, 101'550);
    SetDescriptor(100, 5, I915Client(2, 0.25));
  }

  static constexpr char kBusy[] =
      "process_busy_seconds_total{device='gpu0',engine='render',process='app'}";
};

TEST_F(QuietDriver, NoDescriptorsAreRead) {
  SetProcess(100, "app");
  for (int second = 0; second < 5; ++second) Sample();
  EXPECT_THAT(os.touched, Not(Contains("/proc/100/fd")));
  EXPECT_THAT(os.touched, Not(Contains("/proc/50/fd/5")));
}

TEST_F(QuietDriver, NewClientShowsInTheNextSample) {
  StartClient();
  SetReferences(2);
  Sample();
  EXPECT_EQ(Value(kBusy), 0.25);
}

TEST_F(QuietDriver, YoungProcessThatOpensLaterShowsInTheNextSampleWithItsLoad) {
  SetProcess(100, "app");
  for (int second = 0; second < 5; ++second) Sample();
  SetDescriptor(100, 5, I915Client(2, 0.25));
  SetReferences(2);
  Sample();
  EXPECT_EQ(Value("device_utilization_ratio{device='gpu0'}"), 0.25);
}

TEST_F(QuietDriver, SlowOpenIsFoundAsSoonAsItReturns) {
  SetProcess(100, "app");
  SetReferences(2);
  for (int second = 0; second < 3; ++second) Sample();
  SetDescriptor(100, 5, I915Client(2, 0.25));
  Sample();
  EXPECT_EQ(Value(kBusy), 0.25);
}

TEST_F(QuietDriver, ClientThatReplacesOneThatExitedShowsInTheNextSample) {
  EndProcess(50);
  StartClient();
  Sample();
  EXPECT_EQ(Value(kBusy), 0.25);
}

TEST_F(QuietDriver, ClientThatReplacesAClosedOneOfAHigherPidShowsInTheNextSample) {
  os.Remove("/proc/50/fd/5");
  os.Remove("/proc/50/fdinfo/5");
  SetProcess(40, "app");
  SetDescriptor(40, 5, I915Client(2, 0.25));
  Sample();
  EXPECT_EQ(Value(kBusy), 0.25);
}

TEST_F(QuietDriver, ClosedDescriptorWhoseNumberIsReusedIsNoFailure) {
  SetDescriptor(50, 5, "pos:\t0\n", "/tmp/log");
  StartClient();
  Sample();
  EXPECT_EQ(Value(kBusy), 0.25);
  EXPECT_EQ(Value("process_attached{device='gpu0',process='holder'}"), 0);
  EXPECT_EQ(Value("probe_errors_total{probe='drm'}"), 0);
}

TEST_F(QuietDriver, ChildThatInheritsADescriptorShowsInTheNextSample) {
  SetProcess(100, "app");
  os.files["/proc/100/stat"] =
      absl::StrReplaceAll(os.files["/proc/100/stat"], {{") S 1 ", ") S 50 "}});
  SetDescriptor(100, 5, I915Client(1, 0));
  Sample();
  EXPECT_THAT(os.touched, Contains("/proc/100/fdinfo/5"));
}

TEST_F(QuietDriver, OpenThatAFreedBufferHidesIsFoundWithinFifteenSecondsWithAllItsWork) {
  StartClient();
  for (int second = 0; second < 14; ++second) Sample();
  EXPECT_EQ(Value(kBusy), 0.25);
}

TEST_F(QuietDriver, SecondDeviceWithABuiltInDriverKeepsTheSearchOn) {
  AddCard(2, "amdgpu", "0000:03:00.0", "1002:744C");
  for (int second = 0; second < 13; ++second) Sample();
  StartClient();
  Sample();
  EXPECT_EQ(Value(kBusy), 0.25);
}

}  // namespace
}  // namespace accelstat
