// Calls IOReport, the private library through which drivers publish energy, states and traffic.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "platform/probes/apple/macos/core_foundation.h"
#include "platform/probes/apple/macos/mach.h"

namespace accelstat::mac {

// Thread-safe. A sample costs several milliseconds for each driver that it asks, almost regardless
// of the number of channels, so the subjects of a driver share one subscription and one sample.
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
    void (*merge)(CfRef into, CfRef more, CfRef) = Find("IOReportMergeChannels");
    CfRef (*group)(CfRef) = Find("IOReportChannelGetGroup");
    CfRef (*subgroup)(CfRef) = Find("IOReportChannelGetSubGroup");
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
    CfOwned granted;
    CfOwned handle;
  };
  // The channels of one or more subjects.
  struct Channels {
    std::set<std::string> subjects;
    CfOwned wanted;
    std::optional<Subscription> subscription;  // Empty if it was refused.
    // The responses from the last sample that no query has taken yet, by subject.
    std::map<std::string, ValueTree::Array> unread;
    uint64_t sampled_ns = 0;
  };

  CfOwned CopyChannels(const std::string& subject) const;
  std::optional<Subscription> Subscribe(const CfOwned& wanted) const;
  absl::StatusOr<Channels> SubscribeAlone(const std::string& subject) const;
  void Share(const std::string& subject, const Channels& alone);
  // Returns false if IOReport gives no sample.
  bool Refresh(Channels& channels) const;
  // Returns NotFound if the sample has no channel of `subject`.
  absl::StatusOr<ValueTree> Take(const std::string& subject, Channels& channels) const;
  std::string Word(CfRef text) const;
  ValueTree Describe(CfRef channel, const CfOwned& raw_key) const;

  const CoreFoundation& cf_;
  const Mach& mach_;
  const Calls calls_;
  std::mutex mutex_;
  // A merged subscription silently omits a refused group, so each subject is first subscribed
  // alone. That subscription is sampled only if the shared one lacks the subject. Failures are
  // cached for some minutes, because listing channels traverses the whole registry.
  std::map<std::string, absl::StatusOr<Channels>> alone_;
  std::map<std::string, Channels> by_driver_;
  uint64_t retry_ns_ = 0;
};

}  // namespace accelstat::mac
