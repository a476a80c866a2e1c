#include "absl/strings/str_join.h"
#include "metrics/placeholders.h"
#include "tests/support/rig.h"

namespace accelstat {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class OtherProbe : public Rig {
 protected:
  OtherProbe() { SetProcess(100, "app"); }

  void AddPci(const std::string& address, const std::string& id, const std::string& pci_class,
              const std::string& driver) {
    os.Set("/sys/bus/pci/devices/" + address + "/uevent",
           absl::StrCat(driver.empty() ? "" : "DRIVER=" + driver + "\n", "PCI_CLASS=", pci_class,
                        "\nPCI_ID=", id));
  }

  void AddNvidia(const std::string& address, int minor_number, const std::string& state) {
    AddPci(address, "10DE:28E0", "30000", "nvidia");
    os.Set("/sys/bus/pci/devices/" + address + "/power/runtime_status", state);
    os.Set("/proc/driver/nvidia/gpus/" + address + "/information",
           absl::StrCat("Device Minor: \t ", minor_number));
  }

  void Hold(const std::string& node) { SetDescriptor(100, 5, "pos:\t0\nmnt_id:\t26\n", node); }

  std::vector<std::string> Devices() const {
    std::vector<std::string> names;
    for (const Device& device : snapshot.devices) {
      names.push_back(device.name + " " + device.bus_id);
    }
    return names;
  }

  std::string Held() const {
    std::vector<std::string> names;
    for (const Process& process : snapshot.processes) {
      for (const DeviceUse& use : process.devices) names.push_back(use.device);
    }
    return absl::StrJoin(names, " ");
  }
};

TEST_F(OtherProbe, DisplaysAndAGpusOtherFunctionsAreNoAccelerators) {
  AddPci("0000:01:00.0", "1A03:2000", "30000", "ast");
  AddPci("0000:02:00.0", "1234:1111", "30000", "");
  AddPci("0000:03:00.1", "10DE:22BE", "40300", "snd_hda_intel");
  os.Set("/sys/class/drm/card0/device/uevent", "DRIVER=ast\nPCI_SLOT_NAME=0000:01:00.0");
  AddCard(1, "vmwgfx", "0000:00:0f.0", "15AD:0405");
  Hold("/dev/dri/renderD128");
  Sample();
  EXPECT_THAT(Devices(), IsEmpty());
}

TEST_F(OtherProbe, GpuKeepsItsNameBehindAVirtualDisplay) {
  os.Set(AddCard(1, "virtio-pci", "0000:00:01.0", "1AF4:1050") + "/device/virtio0/features", "01");
  AddCard(2, "i915", "0000:06:00.0");
  Sample();
  EXPECT_THAT(Devices(), ElementsAre("gpu1 0000:06:00.0"));
}

TEST_F(OtherProbe, VirtualGpuThatRunsWorkOnTheHostStaysListed) {
  os.Set(AddCard(1, "virtio-pci", "0000:00:01.0", "1AF4:1050") + "/device/virtio0/features", "11");
  Sample();
  EXPECT_THAT(Devices(), ElementsAre("gpu0 0000:00:01.0"));
}

TEST_F(OtherProbe, OnlyCardsThatHadNoRenderNodeAreNumberedLast) {
  AddNvidia("0000:01:00.0", 0, "active");
  AddNvidia("0000:02:00.0", 1, "active");
  AddCard(1, "nvidia", "0000:02:00.0", "10DE:28E0");
  AddCard(2, "i915", "0000:03:00.0");
  Hold("/dev/dri/renderD128");
  Sample();
  EXPECT_THAT(Devices(),
              ElementsAre("gpu0 0000:02:00.0", "gpu1 0000:03:00.0", "gpu2 0000:01:00.0"));
  EXPECT_EQ(Held(), "gpu0");
}

TEST_F(OtherProbe, SuspendedNvidiaCardIsNotWokenForItsMinorNumber) {
  AddNvidia("0000:01:00.0", 1, "suspended");
  AddNvidia("0000:02:00.0", 0, "active");
  Hold("/dev/nvidia0");
  Sample();
  EXPECT_EQ(Held(), "gpu1");
  EXPECT_THAT(os.touched, Not(Contains(HasSubstr("0000:01:00.0/information"))));
}

TEST_F(OtherProbe, RenamedNodeIsTiedByItsNumberOrElseToEveryCandidate) {
  AddPci("0000:01:00.0", "1AC1:089A", "880FF", "apex");
  AddPci("0000:02:00.0", "1AC1:089A", "880FF", "apex");
  Hold("/dev/apex_0");
  os.device_numbers["/proc/100/fd/5"] = "120:1";
  os.links["/sys/dev/char/120:1/device"] = "../../../0000:02:00.0";
  Sample();
  EXPECT_EQ(Held(), "npu1");
  os.Remove("/sys/dev/char");
  Sample();
  EXPECT_EQ(Held(), "npu0 npu1");
}

TEST_F(OtherProbe, UnusableDevicesGiveTheirCause) {
  AddPci("0000:01:00.0", "10DE:28E0", "30200", "");
  AddPci("0000:02:00.0", "10DE:28E0", "30200", "vfio-pci");
  os.links["/sys/bus/pci/devices/0000:02:00.0/iommu_group"] = "../../kernel/iommu_groups/14";
  Hold("/dev/vfio/14");
  Sample();
  EXPECT_THAT(Doctor("figures", "gpu0"), HasSubstr("no driver is bound"));
  EXPECT_THAT(Doctor("figures", "gpu1"), HasSubstr("bound to vfio-pci"));
  EXPECT_EQ(Held(), "gpu1");
}

TEST_F(OtherProbe, UsersOfAnUnknownDriverAreHidden) {
  AddPci("0000:01:00.0", "ABCD:0001", "120000", "acme");
  AddPci("0000:02:00.0", "1E60:2864", "B4000", "hailo");
  Sample();
  EXPECT_TRUE(snapshot.devices.at(0).accounting.users_hidden);
  EXPECT_FALSE(snapshot.devices.at(1).accounting.users_hidden);
}

TEST_F(OtherProbe, HeldNodesWithoutSysfsAreDevicesThatOutlastTheHolder) {
  Hold("/dev/accel/accel0");
  SetDescriptor(100, 6, "", "/dev/nvgpu/igpu0/ctrl");
  SetDescriptor(100, 7, "", "/dev/nvidia0");
  Sample();
  EXPECT_EQ(Held(), "gpu0 npu0");
  EndProcess(100);
  Sample(absl::Minutes(1));
  EXPECT_THAT(Devices(), ElementsAre("gpu0 /dev/nvgpu/igpu0/ctrl", "npu0 /dev/accel/accel0"));
}

TEST_F(OtherProbe, UsbCoralIsFollowedToItsNewNode) {
  constexpr char kUevent[] = "/sys/bus/usb/devices/2-1/uevent";
  os.Set(kUevent, "DEVNAME=bus/usb/002/003\nPRODUCT=1a6e/89a/100");
  Sample();
  os.Set(kUevent, "DEVNAME=bus/usb/002/004\nPRODUCT=18d1/9302/100");
  Hold("/dev/bus/usb/002/004");
  Sample(absl::Seconds(14));
  EXPECT_THAT(Devices(), ElementsAre("npu0 usb-2-1"));
  EXPECT_EQ(Held(), "npu0");
}

TEST_F(OtherProbe, ListsOnlyWhatLeftOutProbesWouldHaveRead) {
  options.left_out = {"amd", "drm", "neuron"};
  AddCard(1, "i915", "0000:00:02.0");
  AddCard(2, "amdgpu", "0000:03:00.0", "1002:744C");
  Hold("/dev/neuron0");
  Sample();
  EXPECT_EQ(Doctor("figures", "gpu0"), "none");
  EXPECT_THAT(Doctor("figures", "gpu1"), HasSubstr("leaves out the drm probe"));
  EXPECT_THAT(Doctor("figures", "neuron0"), HasSubstr("leaves out the neuron probe"));
}

TEST_F(OtherProbe, BusesAreNotListedAgainOnAMachineWithoutSuchDevices) {
  AddCard(1, "i915", "0000:00:02.0");
  SetDescriptor(100, 5, I915Client(1, 1));
  Sample();
  os.touched.clear();
  Sample();
  for (const char* path : {"/dev", "/sys/bus/pci/devices", "/sys/bus/usb/devices"}) {
    EXPECT_THAT(os.touched, Not(Contains(path)));
  }
}

TEST(Placeholders, GiveWayWithTheirClientsAndSources) {
  Readings readings;
  for (const char* bus_id : {"read", "unread"}) {
    readings.devices.push_back({.bus_id = bus_id, .placeholder = true});
    readings.clients.push_back({.bus_id = bus_id});
    readings.sources.push_back({.name = "figures", .device = bus_id});
  }
  readings.devices.push_back(
      {.bus_id = "/dev/mali0", .family = "gpu", .vendor = "arm", .placeholder = true});
  const DeviceReading card{.bus_id = "read"};
  const DeviceReading mali{.bus_id = "13000000.mali", .family = "gpu", .vendor = "arm"};
  const auto kept = DropReplacedPlaceholders(std::make_shared<Readings>(readings), {&card, &mali});
  EXPECT_THAT(kept->devices, ElementsAre(::testing::Field(&DeviceReading::bus_id, "unread")));
  EXPECT_THAT(kept->clients, ElementsAre(::testing::Field(&ClientReading::bus_id, "unread")));
  EXPECT_THAT(kept->sources, ElementsAre(::testing::Field(&Source::device, "unread")));
}

}  // namespace
}  // namespace accelstat
