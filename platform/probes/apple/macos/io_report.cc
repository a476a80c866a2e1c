#include "platform/probes/apple/macos/io_report.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"

namespace accelstat::mac {
namespace {

// From IOReportTypes.h in xnu.
constexpr uint8_t kSimpleFormat = 1;
constexpr uint8_t kStateFormat = 2;
constexpr size_t kElementTimeOffset = 24;

constexpr char kChannelsKey[] = "IOReportChannels";

// The queries of one round of sampling come within this time, and share a sample.
constexpr uint64_t kSampleLifetimeNs = 50'000'000;

std::pair<std::string, std::string> SplitSubject(const std::string& subject) {
  return absl::StrSplit(subject, absl::MaxSplits('/', 1));
}

// Energy Model has channels of both the power manager and the GPU's driver, so the groups of those
// two drivers go together.
std::string DriverOf(const std::string& subject) {
  const std::string group = SplitSubject(subject).first;
  const bool with_energy = group == "CPU Stats" || group == "SoC Stats" || group == "GPU Stats";
  return with_energy ? "Energy Model" : group;
}

}  // namespace

CfOwned IoReport::CopyChannels(const std::string& subject) const {
  const auto [group_name, subgroup_name] = SplitSubject(subject);
  const CfOwned group = cf_.String(group_name);
  const CfOwned subgroup = subgroup_name.empty() ? cf_.Own(nullptr) : cf_.String(subgroup_name);
  return cf_.Own(calls_.copy_channels(group.get(), subgroup.get(), 0, 0, 0));
}

std::optional<IoReport::Subscription> IoReport::Subscribe(const CfOwned& wanted) const {
  CfRef granted = nullptr;
  CfOwned handle = cf_.Own(calls_.subscribe(nullptr, wanted.get(), &granted, 0, nullptr));
  Subscription subscription{cf_.Own(granted), std::move(handle)};
  if (!subscription.handle || !subscription.granted) return std::nullopt;
  return subscription;
}

absl::StatusOr<IoReport::Channels> IoReport::SubscribeAlone(const std::string& subject) const {
  Channels channels{{subject}, CopyChannels(subject)};
  if (cf_.Items(cf_.Lookup(channels.wanted.get(), cf_.String(kChannelsKey))).empty()) {
    return absl::NotFoundError("IOReport has no " + subject);
  }
  channels.subscription = Subscribe(channels.wanted);
  if (!channels.subscription) {
    return absl::NotFoundError("IOReport lists " + subject + ", but refuses a subscription");
  }
  return channels;
}

void IoReport::Share(const std::string& subject, const Channels& alone) {
  auto shared = by_driver_.find(DriverOf(subject));
  if (shared == by_driver_.end()) {
    // Merging changes its target, so the driver needs a list of its own.
    CfOwned wanted = CopyChannels(subject);
    if (!wanted) return;
    shared = by_driver_.emplace(DriverOf(subject), Channels{{}, std::move(wanted)}).first;
  } else {
    calls_.merge(shared->second.wanted.get(), alone.wanted.get(), nullptr);
  }
  shared->second.subjects.insert(subject);
  shared->second.subscription = Subscribe(shared->second.wanted);
}

std::string IoReport::Word(CfRef text) const {
  return std::string(absl::StripAsciiWhitespace(cf_.Text(text)));
}

ValueTree IoReport::Describe(CfRef channel, const CfOwned& raw_key) const {
  ValueTree::Dictionary fields = {{"name", Word(calls_.name(channel))},
                                  {"unit", Word(calls_.unit(channel))}};
  const uint8_t format = calls_.format(channel);
  if (format == kSimpleFormat) {
    fields.push_back({"value", calls_.value(channel, 0)});
    const ValueTree element = cf_.Convert(cf_.Lookup(channel, raw_key));
    if (const auto ticks = IntegerAt<uint64_t>(element.bytes(), kElementTimeOffset); ticks > 0U) {
      fields.push_back({"updated_ns", mach_.Nanoseconds(*ticks)});
    }
  } else if (format == kStateFormat) {
    ValueTree::Array states;
    for (int32_t i = 0, count = calls_.states(channel); i < count; ++i) {
      states.emplace_back(ValueTree::Dictionary{{"name", Word(calls_.state_name(channel, i))},
                                                {"residency", calls_.residency(channel, i)}});
    }
    fields.push_back({"states", std::move(states)});
  }
  return fields;
}

bool IoReport::Refresh(Channels& channels) const {
  channels.unread.clear();
  if (!channels.subscription) return false;
  const auto& [granted, handle] = *channels.subscription;
  const CfOwned sample = cf_.Own(calls_.sample(handle.get(), granted.get(), nullptr));
  if (!sample) return false;
  channels.sampled_ns = mach_.Nanoseconds(mach_.absolute_time());
  const CfOwned raw_key = cf_.String("RawElements");
  for (const CfRef channel : cf_.Items(cf_.Lookup(sample.get(), cf_.String(kChannelsKey)))) {
    if (!cf_.Is(channel, cf_.dictionary_type)) continue;
    std::string subject = Word(calls_.group(channel));
    if (!channels.subjects.contains(subject)) subject += "/" + Word(calls_.subgroup(channel));
    channels.unread[subject].push_back(Describe(channel, raw_key));
  }
  return true;
}

absl::StatusOr<ValueTree> IoReport::Take(const std::string& subject, Channels& channels) const {
  const uint64_t age_ns = mach_.Nanoseconds(mach_.absolute_time()) - channels.sampled_ns;
  const bool fresh = age_ns <= kSampleLifetimeNs && channels.unread.contains(subject);
  if (!fresh && !Refresh(channels)) {
    return absl::UnavailableError("IOReport returned no sample of " + subject);
  }
  auto taken = channels.unread.extract(subject);
  if (!taken)
    return absl::NotFoundError("IOReport lists " + subject + ", but omits it from samples");
  ValueTree::Dictionary response = {{"now_ns", channels.sampled_ns}};
  response.push_back({"channels", std::move(taken.mapped())});
  return ValueTree(std::move(response));
}

absl::StatusOr<ValueTree> IoReport::Sample(const std::string& subject) {
  if (absl::Status status = Missing(cf_, mach_, calls_); !status.ok()) return status;
  const std::lock_guard lock(mutex_);
  if (const uint64_t now = mach_.Nanoseconds(mach_.absolute_time()); now >= retry_ns_) {
    retry_ns_ = now + absl::ToInt64Nanoseconds(absl::Minutes(10));
    std::erase_if(alone_, [](const auto& known) { return !known.second.ok(); });
  }
  auto entry = alone_.find(subject);
  if (entry == alone_.end()) {
    entry = alone_.emplace(subject, SubscribeAlone(subject)).first;
    if (entry->second.ok()) Share(subject, *entry->second);
  }
  if (!entry->second.ok()) return entry->second.status();

  const auto shared = by_driver_.find(DriverOf(subject));
  if (shared != by_driver_.end() && shared->second.subjects.contains(subject)) {
    absl::StatusOr<ValueTree> response = Take(subject, shared->second);
    if (response.ok()) return response;
    // Otherwise each later query for this subject would cost two samples.
    if (absl::IsNotFound(response.status())) shared->second.subjects.erase(subject);
  }
  return Take(subject, *entry->second);
}

}  // namespace accelstat::mac
