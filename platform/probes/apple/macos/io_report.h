// Calls IOReport, the private library through which drivers publish energy, states and traffic.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "platform/probes/apple/macos/core_foundation.h"
#include "platform/probes/apple/macos/mach.h"

namespace accelstat::mac {

// Thread-safe.
class IoReport {
 public:
  IoReport(const SymbolFinder& finder, const CoreFoundation& cf, const Mach& mach)
      : cf_(cf), mach_(mach), calls_(finder, kIoReportPath) {}

  // See mac_topic::kIoReport.
  absl::StatusOr<ValueTree> Sample(const std::string& subject);

 private:
  struct Calls : Symbols {
    using Symbols::Symbols;
    CfRef (*copy_channels)(CfRef group, CfRef subgroup, uint64_t, uint64_t,
                           uint64_t) = Find("IOReportCopyChannelsInGroup");
    CfRef (*subscribe)(void*, CfRef wanted, CfRef* granted, uint64_t,
                       CfRef) = Find("IOReportCreateSubscription");
    CfRef (*sample)(CfRef subscription, CfRef granted, CfRef) = Find("IOReportCreateSamples");
    CfRef (*name)(CfRef) = Find("IOReportChannelGetChannelName");
    CfRef (*unit)(CfRef) = Find("IOReportChannelGetUnitLabel");
    // The format is one byte in the kernel's IOReportTypes.h, so only the low byte is read.
    uint8_t (*format)(CfRef) = Find("IOReportChannelGetFormat");
    int64_t (*value)(CfRef, int32_t) = Find("IOReportSimpleGetIntegerValue");
    int32_t (*states)(CfRef) = Find("IOReportStateGetCount");
    int64_t (*residency)(CfRef, int32_t) = Find("IOReportStateGetResidency");
    CfRef (*state_name)(CfRef, int32_t) = Find("IOReportStateGetNameForIndex");
  };
  struct Subscription {
    CfOwned wanted;
    CfOwned granted;
    CfOwned handle;
  };

  absl::StatusOr<Subscription> Subscribe(const std::string& subject) const;
  ValueTree Describe(CfRef channel, const CfOwned& raw_key) const;

  const CoreFoundation& cf_;
  const Mach& mach_;
  const Calls calls_;
  std::mutex mutex_;
  // One subscription per subject, because a merged subscription silently omits refused groups.
  // Failures are cached for some minutes, because subscribing traverses the whole registry.
  std::map<std::string, absl::StatusOr<Subscription>> subscriptions_;
  uint64_t retry_ns_ = 0;
};

}  // namespace accelstat::mac
