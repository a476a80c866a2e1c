#include "platform/linux/pci_names.h"

#include "gtest/gtest.h"
#include "tests/support/fake_os.h"

namespace accelstat {
namespace {

TEST(PciModel, ComesFromPciIdsElseOurTableElseTheId) {
  FakeOs os;
  os.Set("/usr/share/hwdata/pci.ids",
         "1002  Other\n\t56a0  Not this one\n8086  Intel\n# note\n\t1234  Chip [Sold As]\n"
         "\t\t56a0 0001  Nor this\n\t5678  Plain name\n\t7d1d  Wrong NPU\n9004  Next\n\t9999  Nor "
         "this");
  EXPECT_EQ(PciModel(os, {0x8086, 0x1234}), "Sold As");
  EXPECT_EQ(PciModel(os, {0x8086, 0x5678}), "Plain name");
  EXPECT_EQ(PciModel(os, {0x8086, 0x56a0}), "Arc A770");
  EXPECT_EQ(PciModel(os, {0x8086, 0x7d1d}), "Meteor Lake NPU");
  EXPECT_EQ(PciModel(os, {0x8086, 0xfd3e}), "Wildcat Lake NPU");
  EXPECT_EQ(PciModel(os, {0x8086, 0xd71d}), "Nova Lake NPU");
  EXPECT_EQ(PciModel(os, {0x8086, 0x9999}), "8086:9999");
}

}  // namespace
}  // namespace accelstat
