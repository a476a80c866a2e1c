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

}  // namespace

absl::StatusOr<IoReport::Subscription> IoReport::Subscribe(const std::string& subject) const {
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(subject, absl::MaxSplits('/', 1));
  const CfOwned group = cf_.String(parts.first);
  const CfOwned subgroup = parts.second.empty() ? cf_.Own(nullptr) : cf_.String(parts.second);
  CfOwned wanted = cf_.Own(calls_.copy_channels(group.get(), subgroup.get(), 0, 0, 0));
  if (cf_.Items(cf_.Lookup(wanted.get(), cf_.String(kChannelsKey))).empty()) {
    return absl::NotFoundError("IOReport has no " + subject);
  }
  CfRef granted = nullptr;
  CfOwned handle = cf_.Own(calls_.subscribe(nullptr, wanted.get(), &granted, 0, nullptr));
  Subscription subscription{std::move(wanted), cf_.Own(granted), std::move(handle)};
  if (!subscription.handle || !subscription.granted) {
    return absl::NotFoundError("IOReport lists " + subject + ", but refuses a subscription");
  }
  return subscription;
}

ValueTree IoReport::Describe(CfRef channel, const CfOwned& raw_key) const {
  const auto word = [&](CfRef text) {
    return std::string(absl::StripAsciiWhitespace(cf_.Text(text)));
  };
  ValueTree::Dictionary fields = {{"name", word(calls_.name(channel))},
                                  {"unit", word(calls_.unit(channel))}};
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
      states.emplace_back(ValueTree::Dictionary{{"name", word(calls_.state_name(channel, i))},
                                                {"residency", calls_.residency(channel, i)}});
    }
    fields.push_back({"states", std::move(states)});
  }
  return fields;
}

absl::StatusOr<ValueTree> IoReport::Sample(const std::string& subject) {
  if (absl::Status status = Missing(cf_, mach_, calls_); !status.ok()) return status;
  const std::lock_guard lock(mutex_);
  if (const uint64_t now = mach_.Nanoseconds(mach_.absolute_time()); now >= retry_ns_) {
    retry_ns_ = now + absl::ToInt64Nanoseconds(absl::Minutes(10));
    std::erase_if(subscriptions_, [](const auto& known) { return !known.second.ok(); });
  }
  auto entry = subscriptions_.find(subject);
  if (entry == subscriptions_.end()) {
    entry = subscriptions_.emplace(subject, Subscribe(subject)).first;
  }
  const absl::StatusOr<Subscription>& subscription = entry->second;
  if (!subscription.ok()) return subscription.status();
  const CfOwned sample =
      cf_.Own(calls_.sample(subscription->handle.get(), subscription->granted.get(), nullptr));
  if (!sample) return absl::UnavailableError("IOReport returned no sample of " + subject);

  const uint64_t now = mach_.Nanoseconds(mach_.absolute_time());
  const CfOwned raw_key = cf_.String("RawElements");
  ValueTree::Array channels;
  for (const CfRef channel : cf_.Items(cf_.Lookup(sample.get(), cf_.String(kChannelsKey)))) {
    if (cf_.Is(channel, cf_.dictionary_type)) channels.push_back(Describe(channel, raw_key));
  }
  ValueTree::Dictionary response = {{"now_ns", now}};
  response.push_back({"channels", std::move(channels)});
  return ValueTree(std::move(response));
}

}  // namespace accelstat::mac
