#include "tests/support/rig.h"

namespace accelstat {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::StartsWith;

using Readiness = Rig;

TEST_F(Readiness, ChipWithoutADriverIsNamed) {
  os.Set("/sys/bus/pci/devices/0000:00:0b.0/uevent", "PCI_CLASS=120000\nPCI_ID=8086:7D1D");
  os.Set("/sys/bus/pci/devices/0000:03:00.0/uevent",
         "DRIVER=vfio-pci\nPCI_CLASS=30000\nPCI_ID=8086:56A0");
  os.Set("/sys/bus/pci/devices/0000:00:14.0/uevent", "PCI_CLASS=C0330\nPCI_ID=8086:7E7D");
  Sample();
  EXPECT_THAT(Doctor("driver", "npu0"),
              ContainsRegex("Meteor Lake NPU has no driver.*modprobe intel_vpu"));
  EXPECT_THAT(Doctor("driver", "gpu0"),
              ContainsRegex("Arc A770 is bound to vfio-pci.*virtual machine"));
  EXPECT_EQ(Doctor("driver", "0000:00:14.0"), "none");
}

TEST_F(Readiness, NodeThatThisUserMayNotOpenNamesTheRenderGroup) {
  AddCard(1, "i915", "0000:00:02.0");
  os.Deny("/dev/dri/renderD128");
  Sample();
  EXPECT_THAT(Doctor("access for workloads", "gpu0"),
              ContainsRegex("^denied: .*usermod -aG render"));
}

TEST_F(Readiness, RuntimesNeedTheGpusOwnLibrariesAndTheLoader) {
  AddCard(1, "i915", "0000:00:02.0");
  os.Set("/etc/OpenCL/vendors/intel64.icd", "libintelocl.so");
  os.links["/usr/lib64/libze_intel_gpu.so.1"] = "libze_intel_gpu.so.1.6";
  Sample();
  EXPECT_THAT(Doctor("OpenCL runtime", "gpu0"), ContainsRegex("^absent: .*intel-opencl-icd"));
  EXPECT_THAT(Doctor("Level Zero runtime", "gpu0"), StartsWith("absent: libze_loader"));
  os.Set("/etc/OpenCL/vendors/intel.icd", "/usr/lib64/intel-opencl/libigdrcl.so");
  os.Set("/usr/lib64/libze_loader.so.1", "");
  Sample(absl::Minutes(5));
  EXPECT_THAT(Doctor("OpenCL runtime", "gpu0"), StartsWith("working"));
  EXPECT_THAT(Doctor("Level Zero runtime", "gpu0"), StartsWith("working"));
}

TEST_F(Readiness, Wsl2IsNamed) {
  os.Set("/dev/dxg", "");
  Sample();
  EXPECT_THAT(Doctor("WSL2"), HasSubstr("Windows"));
}

TEST_F(Readiness, OnlyAnUnprivilegedGuestIsReportedAsUnprivileged) {
  AddCard(1, "i915", "0000:00:02.0");
  os.Set("/proc/self/uid_map", "         0          0 4294967295");
  Sample();
  EXPECT_EQ(Doctor("the host's counters"), "none");
  os.Set("/proc/self/uid_map", "         0     100000      65536");
  Sample(absl::Minutes(5));
  EXPECT_THAT(Doctor("the host's counters"), ContainsRegex("^denied: .*LXC"));
}

}  // namespace
}  // namespace accelstat
