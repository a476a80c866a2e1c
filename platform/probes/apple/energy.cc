#include "platform/probes/apple/energy.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "platform/probes/apple/channels.h"
#include "platform/probes/apple/system.h"

namespace accelstat::apple {
namespace {

constexpr char kSystemPowermetrics[] = "/usr/bin/powermetrics";
constexpr double kMaxRailWatts = 1000;

}  // namespace

void Energy::RailMeter::Add(EnergySpan span, Origin origin, absl::Duration interval) {
  if (span.joules > kMaxRailWatts * absl::ToDoubleSeconds(span.length)) return;
  if (std::exchange(origin_, origin) != origin && meter_) {
    const absl::Duration rest =
        std::clamp(span.end - covered_until_, absl::ZeroDuration(), span.length);
    span = {span.joules * absl::FDivDuration(rest, span.length), rest, span.end};
  }
  if (!meter_) meter_.emplace(interval, span.end);
  if (span.end - span.length > covered_until_ + interval) meter_->Restart();
  covered_until_ = std::max(span.end, covered_until_);
  if (span.length > absl::ZeroDuration()) meter_->Add(span.joules, span.length);
}

std::vector<Count> Energy::RailMeter::ToCounts(Instant now) const {
  return meter_ ? std::vector{meter_->ToCount(now)} : std::vector<Count>();
}

Energy::Energy(std::shared_ptr<Os> os, std::string powermetrics, absl::Duration interval)
    : os_(std::move(os)), program_(std::move(powermetrics)), interval_(interval) {}

ByRail<RailReading> Energy::ReadCounters(Instant now) {
  ByRail<RailReading> rails;
  const absl::StatusOr<ValueTree> model = SampleChannels(*os_, "Energy Model");
  rails.fill({.status = model.status()});
  if (model.ok()) rails = model_.Advance(*model, now);
  const auto unlisted = [](const RailReading& rail) { return !rail.listed; };
  if (std::none_of(rails.begin(), rails.end(), unlisted)) return rails;

  // The base M1 has some of its counters in the PMP group.
  const absl::StatusOr<ValueTree> pmp = SamplePmp(*os_, "Energy Counters");
  if (!pmp.ok()) return rails;
  const ByRail<RailReading> more = pmp_.Advance(*pmp, now);
  for (size_t rail = 0; rail < kRailCount; ++rail) {
    if (!rails[rail].listed && more[rail].listed) rails[rail] = more[rail];
  }
  return rails;
}

Source Energy::DiagnoseRail(const RailReading& reading) const {
  std::string_view cure;
  if (tool_) {
    cure = "powermetrics has not reported this energy either.";
  } else if (program_ == kNoPowermetrics) {
    cure = "powermetrics may report this energy. Run as root, without --powermetrics=off.";
  } else if (reading.listed) {
    cure =
        "macOS 27 stalls these counters on many chips, so no power is shown. As root, accelstat "
        "starts powermetrics, which restarts them: sudo accelstat";
  } else {
    cure = "As root, accelstat also tries powermetrics: sudo accelstat";
  }
  return DiagnoseOnMac("", reading.status, {"IOReport", reading.undecided ? "" : cure});
}

// The apps' sum has been seen to be 92 to 93 % of the power manager's count.
void Energy::EstimateAne(const CoalitionGains& coalitions, const RailReading& counter, Instant now,
                         RailEnergy& energy) {
  RailMeter& meter = meters_[kAneRail];
  // Wait for a counter that may yet prove live, but leave no gap at a stalled one's rare updates.
  if (!coalitions.ane_nanojoules || (counter.undecided && meter.origin() != Origin::kApps)) return;
  EnergySpan span{0, coalitions.time - coalitions.since.value_or(coalitions.time), coalitions.time};
  for (const auto& [id, gain] : *coalitions.ane_nanojoules) {
    span.joules += static_cast<double>(gain) * 1e-9;
  }
  meter.Add(span, Origin::kApps, interval_);
  energy = {
      .counts = meter.ToCounts(now),
      .listed = true,
      .source = {.detail = absl::StrCat("an estimate, about 8% low: the sum over all apps, since ",
                                        counter.status.message())}};
}

EnergyView Energy::Read(bool has_silicon, const CoalitionGains& coalitions) {
  const Instant now = os_->Now();
  ByRail<RailReading> counters;
  counters.fill({.status = absl::NotFoundError("this machine has no IOReport")});
  if (has_silicon) counters = ReadCounters(now);

  EnergyView view;
  bool needed = false;
  for (const Rail rail : {kAneRail, kGpuRail, kCpuRail}) {
    view.starting = view.starting || counters[rail].undecided;
    needed = needed || (!counters[rail].status.ok() && !counters[rail].undecided);
  }
  const bool wanted = !program_.empty() || (has_silicon && needed && os_->IsRoot());
  const bool stalled = counters[kCpuRail].listed && !counters[kCpuRail].status.ok();
  if (!tool_ && wanted && program_ != kNoPowermetrics) {
    tool_ = std::make_unique<Powermetrics>(os_, program_.empty() ? kSystemPowermetrics : program_,
                                           interval_, stalled);
  }
  view.has_tool = tool_ != nullptr;
  if (tool_) view.tool = tool_->View(stalled);
  view.starting = view.starting || view.tool.starting;

  for (size_t index = 0; index < kRailCount; ++index) {
    const auto rail = static_cast<Rail>(index);
    const RailReading& counter = counters[rail];
    RailEnergy& energy = view.rails[rail];
    const bool tool_has_rail = view.tool.latest && view.tool.latest->joules[rail];
    energy.listed = counter.listed || tool_has_rail;
    energy.source = DiagnoseRail(counter);
    if (counter.age) energy.age_seconds = absl::ToDoubleSeconds(*counter.age);
    if (counter.batched) energy.delay_seconds = absl::ToDoubleSeconds(kLongestBatch);
    if (counter.span) meters_[rail].Add(*counter.span, Origin::kIoReport, interval_);
    if (!counter.status.ok()) {
      for (const auto& [sample, time] : view.tool.arrivals) {
        if (!sample.joules[rail]) continue;
        meters_[rail].Add({*sample.joules[rail], sample.window, time}, Origin::kPowermetrics,
                          interval_);
      }
      if (!tool_has_rail) {
        if (rail == kAneRail) EstimateAne(coalitions, counter, now, energy);
        continue;
      }
      energy.delay_seconds = absl::ToDoubleSeconds(view.tool.latest->window);
      energy.source = {.detail = "powermetrics"};
      energy.age_seconds.reset();
    }
    energy.counts = meters_[rail].ToCounts(now);
  }
  return view;
}

}  // namespace accelstat::apple
