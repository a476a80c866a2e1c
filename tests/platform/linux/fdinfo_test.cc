#include "platform/linux/drm/fdinfo.h"

#include <regex>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "tests/support/captures.h"

namespace accelstat {
namespace {

// `driver id address | engine busy[/clock] xCAPACITY | region total shared active resident
// purgeable legacy`, with a dash for a key that is missing.
std::string Describe(const Fdinfo& info) {
  const auto word = [](std::optional<uint64_t> value) {
    return value ? absl::StrCat(" ", *value) : " -";
  };
  std::string text = absl::StrCat(info.driver, word(info.client_id), " ", info.pci_address);
  for (const FdinfoEngine& engine : info.engines) {
    absl::StrAppend(&text, "|", engine.name);
    text += engine.busy_nanoseconds ? word(engine.busy_nanoseconds)
                                    : word(engine.busy_cycles) + " of" + word(engine.total_cycles);
    absl::StrAppend(&text, " x", engine.capacity);
  }
  for (const FdinfoRegion& region : info.regions) {
    absl::StrAppend(&text, "|", region.name, word(region.total), word(region.shared),
                    word(region.active), word(region.resident), word(region.purgeable),
                    word(region.legacy));
  }
  return text;
}

constexpr std::pair<const char*, const char*> kCaptures[] = {
    {"i915-arc-dg2",
     "i915 1261 0000:0a:00.0|render 371387589 x1|copy 0 x1|video 0 x2|video-enhance 0 x2|compute 0 "
     "x1"
     "|system0 278528 0 0 278528 0 -|local0 22421504 4194304 0 20324352 65536 -|stolen-local0 0 0 "
     "0 0 0 -"},
    {"i915-no-memory-keys",
     "i915 7 0000:00:02.0|render 9288864723 x1|copy 2035071108 x1|video 0 x2|video-enhance 0 x1"},
    {"i915-igpu",
     "i915 39 0000:00:02.0|render 346249 x1|copy 0 x1|video 0 x2|video-enhance 0 x1"
     "|system0 6189056 0 0 6189056 1728512 -|stolen-system0 0 0 0 0 0 -"},
    {"xe-discrete",
     "xe 3 0000:03:00.0|rcs 28257900 of 7655183225 x1|bcs 0 of 7655183225 x1|vcs 0 of 7655183225 x2"
     "|vecs 0 of 7655183225 x2|ccs 0 of 7655183225 x4|system 0 0 0 0 0 -|gtt 196608 0 0 196608 - -"
     "|vram0 24567808 16777216 0 24567808 - -|stolen 0 0 0 0 - -"},
    {"xe-lunarlake-excerpt",
     "xe 25 0000:00:02.0|rcs 534601666 of 35989466732 x1|vcs 0 of 35989466732 x1"
     "|vecs 0 of 35989466732 x1|bcs 2880 of 35989466732 x1|ccs 3737 of 35989466732 x1"
     "|system 0 - - - - -|gtt 386457600 119799808 0 386457600 - -"},
    {"amdgpu-legacy",
     "amdgpu 217 0000:08:00.0|gfx 107322799 x1|vram - - - - - 2117632|gtt - - - - - 8388608|cpu - "
     "- - - - 0"},
    {"amdxdna-idle-excerpt",
     "amdxdna_accel_driver 76 0000:c5:00.1|npu-amdxdna 0 x1|memory 0 0 0 - - -"},
    {"panfrost",
     "panfrost 14 |fragment 1846584880 x1|vertex-tiler 71932239 x1"
     "|memory 304087040 0 236978176 37371904 131072 -"},
    {"v3d",
     "v3d 81 |bin 4916187 x1|render 154563573 x1|tfu 10574 x1|csd 0 x1|cache_clean 0 x1|cpu 0 x1"
     "|memory 15532032 9560064 0 - - -"},
};

TEST(Fdinfo, CapturesGiveTheirValuesWithSpacesTabsOrBoth) {
  NEEDS_CAPTURES();
  for (const auto& [name, expected] : kCaptures) {
    const std::string text = Capture(absl::StrCat("drm/fdinfo/", name, ".txt"));
    for (const char* gap : {":  ", ":\t", ": \t"}) {
      const absl::StatusOr<Fdinfo> info =
          ParseFdinfo(std::regex_replace(text, std::regex(":[ \t]+"), gap));
      ASSERT_TRUE(info.ok()) << name;
      EXPECT_EQ(Describe(*info), expected);
      EXPECT_FALSE(info->damaged) << name;
    }
  }
}

TEST(Fdinfo, TruncatedCaptureNeverGivesAWrongNumber) {
  NEEDS_CAPTURES();
  for (const auto& [name, expected] : kCaptures) {
    const std::string text = Capture(absl::StrCat("drm/fdinfo/", name, ".txt"));
    const Fdinfo whole = *ParseFdinfo(text);
    for (size_t size = 0; size < text.size(); ++size) {
      const absl::StatusOr<Fdinfo> cut = ParseFdinfo(text.substr(0, size));
      if (!cut.ok()) continue;
      for (size_t i = 0; i < cut->engines.size(); ++i) {
        ASSERT_EQ(cut->engines[i].busy_nanoseconds, whole.engines.at(i).busy_nanoseconds) << size;
        ASSERT_THAT(cut->engines[i].busy_cycles,
                    ::testing::AnyOf(std::nullopt, whole.engines[i].busy_cycles));
      }
      for (size_t i = 0; i < cut->regions.size(); ++i) {
        ASSERT_THAT(cut->regions[i].resident,
                    ::testing::AnyOf(std::nullopt, whole.regions.at(i).resident));
      }
    }
  }
}

TEST(Fdinfo, TextWithoutADriverIsNotAClient) {
  EXPECT_TRUE(absl::IsNotFound(ParseFdinfo("pos:\t0\nflags:\t02\n").status()));
}

TEST(Fdinfo, SizesFollowTheirUnit) {
  const Fdinfo info = *ParseFdinfo(
      "drm-driver: x\ndrm-resident-a: 7\ndrm-resident-b: 7 KiB\ndrm-resident-c: 7 MiB\n"
      "drm-total-d: 9\ndrm-resident-d: 7 parsecs\n");
  EXPECT_EQ(info.regions[0].Used(), 7);
  EXPECT_EQ(info.regions[1].Used(), 7 << 10);
  EXPECT_EQ(info.regions[2].Used(), 7 << 20);
  EXPECT_EQ(info.regions[3].Used(), std::nullopt);
}

TEST(Fdinfo, LegacyMemoryKeyIsNotAddedToResident) {
  EXPECT_EQ(ParseFdinfo("drm-driver: x\ndrm-memory-a: 5\ndrm-resident-a: 5\n")->regions[0].Used(),
            5);
}

TEST(Fdinfo, BadValueSpoilsOnlyItsEngine) {
  for (const char* bad : {"drm-engine-a: -1 ns", "drm-engine-a: 99999999999999999999 ns",
                          "drm-engine-a: 5 ms", "drm-engine-a: 5 ns\ndrm-engine-capacity-a: 0"}) {
    const Fdinfo info =
        *ParseFdinfo(absl::StrCat("drm-driver: x\n", bad, "\ndrm-engine-b: 5 ns\n"));
    EXPECT_TRUE(info.engines.at(0).garbled) << bad;
    EXPECT_FALSE(info.engines.at(1).garbled) << bad;
  }
}

}  // namespace
}  // namespace accelstat
