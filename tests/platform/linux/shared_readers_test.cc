#include <algorithm>
#include <atomic>
#include <future>

#include "platform/linux/mali/gpu.h"
#include "platform/linux/proc_files.h"
#include "platform/linux/shared_listing.h"
#include "tests/support/rig.h"

namespace accelstat {
namespace {

using ::testing::ElementsAre;

class SharedReaders : public Rig {
 protected:
  auto Reads(const std::string& path) const {
    return std::count(os.touched.begin(), os.touched.end(), path);
  }
};

// The Intel and DRM probes both need the DRM devices, and the Intel and Neuron probes the PCI bus.
TEST_F(SharedReaders, DevicesAreListedOncePerSample) {
  options.left_out = {"other"};  // It searches /sys/class/accel too, when the devices change.
  AddCard(1, "i915", "0000:00:02.0");
  for (const absl::Duration wait : {absl::Seconds(1), absl::Minutes(5)}) {
    os.touched.clear();
    Sample(wait);
    EXPECT_EQ(Reads("/sys/class/accel"), 1);
    EXPECT_EQ(Reads("/sys/class/drm/card1/device/uevent"), 1);
    EXPECT_EQ(Reads("/sys/bus/pci/devices"), 1);
  }
}

TEST_F(SharedReaders, ListingThatHangsLeavesOtherProbesThePreviousOne) {
  static std::atomic<int> calls;
  static std::promise<void> entered;
  static std::promise<void> released;
  calls = 0;
  entered = {};
  released = {};
  SharedListing<int> listing(shared_os, [](Os&) {
    const int call = ++calls;
    if (call == 2) {
      entered.set_value();
      released.get_future().wait();
    }
    return call;
  });
  EXPECT_EQ(listing.Get(), 1);

  os.Advance(absl::Seconds(1));
  std::future<int> hung = std::async(std::launch::async, [&] { return listing.Get(); });
  entered.get_future().wait();
  os.Advance(absl::Seconds(1));
  EXPECT_EQ(listing.Get(), 1);

  released.set_value();
  EXPECT_EQ(hung.get(), 2);
  EXPECT_EQ(listing.Get(), 2);
}

// As on an RK3588 with Arm's driver, whose probe would pass no files of its own.
TEST_F(SharedReaders, MaliNeedsNothingOfMediatek) {
  os.Set("/sys/bus/platform/devices/fb000000.gpu/uevent", "DRIVER=mali");
  os.links["/sys/bus/platform/devices/fb000000.gpu/driver"] = "../../bus/platform/drivers/mali";
  os.Set("/sys/class/devfreq/fb000000.gpu/cur_freq", 300'000'000);
  os.Set("/sys/class/thermal/thermal_zone5/type", "gpu-thermal");
  os.Set("/sys/class/thermal/thermal_zone5/temp", 41'500);
  os.Set(mali::kDvfsCounters, "busy_time: 10 idle_time: 30");
  os.Set(mali::kMemoryFile, "mali0  100");
  ProcessScanner scanner(shared_os, {"/dev/mali"}, {}, absl::Seconds(1));
  Readings out;
  mali::Gpu(os, "RK3588 Mali", {}, absl::Seconds(1)).Read(scanner, /*has_service=*/false, out);

  ASSERT_EQ(out.devices.size(), 1);
  const DeviceReading& gpu = out.devices[0];
  EXPECT_EQ(gpu.bus_id, "fb000000.gpu");
  EXPECT_EQ(gpu.engines.at(0).basis, Basis::kMeasured);
  EXPECT_EQ(gpu.clocks.at(0).hertz, 300e6);
  EXPECT_EQ(gpu.temperatures_celsius.at("gpu-thermal"), 41.5);
  EXPECT_EQ(gpu.memory.at(0).used_bytes, 100 * 4096);
}

TEST(Interrupts, EachMatchingLineIsSummedOverItsCpus) {
  constexpr char kText[] =
      "       CPU0  CPU1\n"
      " 40:      5     7  GICv3 142 Level  fdab9000.iommu, fdab0000.npu\n"
      " 41:    100     0  GICv3 150 Level  eth0\n"
      " 42:      0     3  GICv3 143 Level  fdaca000.iommu, fdab0000.npu\n";
  EXPECT_THAT(ParseInterrupts(kText, {".npu"}), ElementsAre(5 + 7, 0 + 3));
  EXPECT_THAT(ParseInterrupts(kText, {".apu"}), ElementsAre());
}

}  // namespace
}  // namespace accelstat
