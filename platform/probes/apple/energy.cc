#include "platform/probes/apple/energy.h"

#include <algorithm>
#include <utility>

#include "platform/probes/apple/channels.h"
#include "platform/probes/apple/system.h"

namespace accelstat::apple {
namespace {

constexpr char kOwnPowermetrics[] = "/usr/bin/powermetrics";
constexpr double kMaxRailWatts = 1000;

}  // namespace

void Energy::RailMeter::Add(EnergySpan span, bool from_tool, absl::Duration interval) {
  if (span.joules > kMaxRailWatts * absl::ToDoubleSeconds(span.length)) return;
  if (std::exchange(from_tool_, from_tool) != from_tool && meter_) {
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
  if (!meter_) return {};
  return {meter_->ToCount(now)};
}

Energy::Energy(std::shared_ptr<Os> os, std::string powermetrics, absl::Duration interval)
    : os_(std::move(os)), choice_(std::move(powermetrics)), interval_(interval) {}

ByRail<RailReading> Energy::ReadBanks(Instant now) {
  ByRail<RailReading> rails;
  const absl::StatusOr<ValueTree> model = SampleFirst(*os_, {"Energy Model"});
  rails.fill({.status = model.status()});
  if (model.ok()) rails = model_.Advance(*model, now);
  const auto unlisted = [](const RailReading& rail) { return !rail.listed; };
  if (std::none_of(rails.begin(), rails.end(), unlisted)) return rails;

  // The base M1 keeps some here.
  const absl::StatusOr<ValueTree> pmp = SamplePmp(*os_, "Energy Counters");
  if (!pmp.ok()) return rails;
  const ByRail<RailReading> more = pmp_.Advance(*pmp, now);
  for (size_t rail = 0; rail < kRailCount; ++rail) {
    if (!rails[rail].listed && more[rail].listed) rails[rail] = more[rail];
  }
  return rails;
}

void Energy::AddFromTool(Rail rail, const PowermetricsView& tool) {
  for (const auto& [sample, time] : tool.arrivals) {
    if (!sample.joules[rail]) continue;
    meters_[rail].Add({*sample.joules[rail], sample.window, time}, /*from_tool=*/true, interval_);
  }
}

Source Energy::Explain(const RailReading& reading) const {
  std::string_view cure;
  if (tool_) {
    cure = "powermetrics has not given it either.";
  } else if (choice_ == kNoPowermetrics) {
    cure = "powermetrics may give it. Run as root, without --powermetrics=off.";
  } else if (reading.listed) {
    cure =
        "macOS 27 does this on many chips, so no power is shown. As root, accelstat starts "
        "powermetrics, which revives the counters: sudo accelstat";
  } else {
    cure = "As root, accelstat asks powermetrics too: sudo accelstat";
  }
  return DiagnoseOnMac("", reading.status, {"IOReport", reading.undecided ? "" : cure});
}

EnergyView Energy::Read(bool on_chip) {
  const Instant now = os_->Now();
  ByRail<RailReading> banks;
  banks.fill({.status = absl::NotFoundError("there is no IOReport to ask")});
  if (on_chip) banks = ReadBanks(now);

  EnergyView view;
  bool needed = false;
  for (const Rail rail : {kAneRail, kGpuRail, kCpuRail}) {
    view.starting = view.starting || banks[rail].undecided;
    needed = needed || (!banks[rail].status.ok() && !banks[rail].undecided);
  }
  const bool wanted = !choice_.empty() || (on_chip && needed && os_->IsRoot());
  const bool stalled = banks[kCpuRail].listed && !banks[kCpuRail].status.ok();
  if (!tool_ && wanted && choice_ != kNoPowermetrics) {
    tool_ = std::make_unique<Powermetrics>(os_, choice_.empty() ? kOwnPowermetrics : choice_,
                                           interval_, stalled);
  }
  view.has_tool = tool_ != nullptr;
  if (tool_) view.tool = tool_->View(stalled);
  view.starting = view.starting || view.tool.starting;

  for (size_t index = 0; index < kRailCount; ++index) {
    const auto rail = static_cast<Rail>(index);
    const RailReading& bank = banks[rail];
    RailEnergy& energy = view.rails[rail];
    const bool tool_gives = view.tool.latest && view.tool.latest->joules[rail];
    energy.listed = bank.listed || tool_gives;
    energy.source = Explain(bank);
    if (bank.age) energy.age_seconds = absl::ToDoubleSeconds(*bank.age);
    if (bank.span) meters_[rail].Add(*bank.span, /*from_tool=*/false, interval_);
    if (!bank.status.ok()) {
      AddFromTool(rail, view.tool);
      if (!tool_gives) continue;
      energy.source = {.detail = "powermetrics"};
      energy.age_seconds.reset();
    }
    energy.counts = meters_[rail].ToCounts(now);
  }
  return view;
}

}  // namespace accelstat::apple
