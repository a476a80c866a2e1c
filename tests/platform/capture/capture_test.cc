// What the simulated machines cannot show: ioctls, perf counters and the real calls to Apple.
#include <unistd.h>

#include <fstream>

#include "metrics/snapshot_json.h"
#include "platform/capture/capture_os.h"
#include "platform/capture/redaction.h"
#include "platform/os/supervisor.h"
#include "platform/probes/apple/macos/queries.h"
#include "platform/probes/intel/ioctls.h"
#include "platform/probes/intel/vram.h"
#include "tests/platform/probes/apple/mac_rig.h"

namespace accelstat {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// Masked, and through its file.
std::shared_ptr<Os> ReplayOf(capture::Capture kept, std::string* text = nullptr) {
  capture::Redact(ProbeSpecs(), kept);
  const std::string path = absl::StrCat(::testing::TempDir(), "capture-", getpid());
  std::ofstream(path) << capture::Format(kept);
  if (text != nullptr) *text = capture::Format(kept);
  absl::StatusOr<capture::Capture> loaded = capture::Load(path);
  unlink(path.c_str());
  return capture::MakeReplayOs(std::move(loaded).value());
}

TEST(CaptureOs, AnyBytesErrorsAndCountersComeBack) {
  const auto os = std::make_shared<FakeOs>();
  std::string bytes = "\n\nback\\x41slash \r\n\xe2\x80\xae end \t";
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  os->files["/a b\n"] = bytes;
  os->Deny("/denied");
  const auto shared_os = capture::MakeCapturingOs(os);
  os->perf_counts[{7, 1}] = 5;
  const auto group = shared_os->OpenPerf(7, 0, {1});
  for (const uint64_t count : {5, 9}) {
    shared_os->BeginSample();
    os->perf_counts[{7, 1}] = count;
    ASSERT_TRUE((*group)->Read().ok() && shared_os->Read("/a b\n", 0, 4).ok() &&
                shared_os->Read("/a b\n", 0, 999).ok());
    shared_os->Read("/denied", 0, 1).IgnoreError();
  }

  const std::shared_ptr<Os> replay = ReplayOf(shared_os->Kept());
  const auto replayed = replay->OpenPerf(7, 0, {1});
  for (const uint64_t count : {5, 9}) {
    replay->BeginSample();
    EXPECT_EQ((*replayed)->Read()->at(0), count);
    EXPECT_EQ(*replay->Read("/a b\n", 0, 999), bytes);
    EXPECT_EQ(replay->Read("/denied", 0, 1).status(), os->faults["/denied"]);
  }
  EXPECT_TRUE(absl::IsNotFound(replay->Read("/asked/by/a/later/probe", 0, 1).status()));
  EXPECT_EQ(replay->SamplesLeft(), 0);
}

TEST(CaptureOs, IoctlsComeBackWithoutTheirPointers) {
  const auto os = std::make_shared<FakeOs>();
  os->files["/dev/dri/renderD128"] = "";
  os->ioctl = [](uint32_t, void* argument) {
    auto& query = *static_cast<XeQuery*>(argument);
    if (std::exchange(query.length, kXeRegionsOffset + sizeof(MemoryRegion)) == 0)
      return absl::OkStatus();
    auto* const reply =
        reinterpret_cast<char*>(query.data_address);  // NOLINT(performance-no-int-to-ptr)
    MemoryRegion region;
    region.memory_class = kVramClass;
    region.total_bytes = 4096;
    region.free_or_used_bytes = 1024;
    reply[0] = 1;
    std::memcpy(reply + kXeRegionsOffset, &region, sizeof(region));
    return absl::OkStatus();
  };
  const DrmDevice device{.driver = "xe", .nodes = {"/dev/dri/renderD128"}};
  const auto shared_os = capture::MakeCapturingOs(os);
  ASSERT_EQ(QueryVram(*shared_os, device)->used_bytes, 1024);
  const Memory memory = QueryVram(*ReplayOf(shared_os->Kept()), device).value();
  EXPECT_EQ(memory.used_bytes, 1024);
  EXPECT_EQ(memory.total_bytes, 4096);
}

TEST(CaptureOs, ToolIsRestartedByTheCapturesClockAndLosesNoOutput) {
  const auto text = [](const char* value) { return capture::Response{{}, value}; };
  const std::shared_ptr<Os> replay = capture::MakeReplayOs(
      {.samples = {
           {.now = absl::Seconds(0)},
           {.now = absl::Seconds(1),
            .responses = {{"output tool 1", text("a\n")}, {"ending tool 1", text("exited")}}},
           {.now = absl::Seconds(2), .responses = {{"output tool 2", text("b\n")}}},
           {.now = absl::Seconds(3), .responses = {{"output tool 2", text("c\n")}}}}});
  std::string records;
  const Supervisor supervisor(replay,
                              {.start = [&](const auto&) { return replay->Start({"tool"}); },
                               .take =
                                   [&](std::string_view record, bool) {
                                     records += record;
                                     return absl::OkStatus();
                                   },
                               .restart_after_silence = absl::Minutes(1)});

  // The first run ends at 1 s, and the pause before the second is 2 s.
  for (const char* expected : {"", "a\n", "a\n", "a\nb\nc\n"}) {
    replay->BeginSample();
    EXPECT_EQ(records, expected);
  }
}

using MacCaptureTest = MacRig;

TEST_F(MacCaptureTest, ReplayGivesTheSameSnapshotButForTheMaskedNames) {
  mac.SetText("kern.hostname", "Alices-MacBook.local");
  mac.processes[9] = {
      .name = "<a&b>", .neural_bytes = 7, .arguments = {"python", "/Users/alice/x.py", "secret"}};
  const auto run = [&](const std::shared_ptr<Os>& through, bool live) {
    const std::vector<NamedProbe> probes = MakeProbes(through, options);
    Assembler assembler({}, through->Now());
    for (int second = 0; second < 3; ++second) {
      if (live && second > 0) {
        os.now += absl::Seconds(1);
        mac.now += kMachTicks;
        mac.coalition_ticks[1] += kMachTicks / 3;
        Publish(2000, 700);
      }
      through->BeginSample();
      results.clear();
      for (const NamedProbe& probe : probes)
        results.push_back({probe.name, std::make_shared<Readings>(probe.probe->Read())});
      snapshot = assembler.Assemble(results, through->Now(), through->WallTime());
    }
    return snapshot;
  };
  const auto capturing = capture::MakeCapturingOs(shared_os);
  Snapshot live = run(capturing, true);
  ASSERT_NEAR(*live.devices.at(1).power_watts, 0.7, 1e-9);
  live.host->hostname = "host";
  for (Process& process : live.processes) process.user = "user501";

  std::string text;
  EXPECT_EQ(ToJson(run(ReplayOf(capturing->Kept(), &text), false)), ToJson(live));
  const std::shared_ptr<Os> replay = ReplayOf(capturing->Kept());
  EXPECT_THAT(std::string(replay->Query({mac_topic::kArguments, "9"})->bytes()),
              Not(HasSubstr("secret")));
  EXPECT_EQ(replay->Query({mac_topic::kServices, "H11ANEIn", {"a later key"}})->items().size(), 1);
}

}  // namespace
}  // namespace accelstat
