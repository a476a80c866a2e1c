#include "platform/probes/apple/ane_throttling.h"

#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "platform/probes/apple/channels.h"

namespace accelstat::apple {
namespace {

// A trigger that is active for less than this share of the time does not hold a model back.
constexpr double kMinThrottledShare = 0.01;

// Returns `ppt` for ANE_THROTTLE_PPT_TRIG, `ext` for ANE_THROTTLE_EXT_TRIG2, and "" for the channel
// of another block. Apple does not document these words, so they are not translated.
std::string ThrottleReason(std::string_view channel) {
  constexpr std::string_view kPrefix = "ANE_THROTTLE_";
  const size_t start = channel.find(kPrefix);
  if (start == std::string_view::npos) return "";
  channel.remove_prefix(start + kPrefix.size());
  return absl::AsciiStrToLower(channel.substr(0, channel.rfind("_TRIG")));
}

}  // namespace

absl::Status AneThrottling::Read(Os& os, DeviceReading& device) {
  const std::map<size_t, Count> before = std::exchange(last_, {});
  const absl::StatusOr<ValueTree> sample = SampleChannels(os, "SoC Stats/Events");
  if (!sample.ok()) return sample.status();
  for (const ValueTree& channel : (*sample)["channels"].items()) {
    const std::string reason = ThrottleReason(channel["name"].text());
    if (reason.empty() || !HasState(channel, "ACT")) continue;
    const auto earlier = before.find(last_.size());
    const Count active = TimeInStates(
        channel, os.Now(), [](size_t, std::string_view state) { return state == "ACT"; });
    last_.emplace(last_.size(), active);
    if (earlier == before.end()) continue;
    if (const std::optional<double> share = ShareBetween(earlier->second, active)) {
      device.throttled[reason] = device.throttled[reason] || *share >= kMinThrottledShare;
    }
  }
  if (last_.empty()) return absl::NotFoundError("IOReport has no throttling event for the ANE");
  return absl::OkStatus();
}

}  // namespace accelstat::apple
