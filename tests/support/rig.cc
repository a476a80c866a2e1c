#include "tests/support/rig.h"

#include <cmath>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "metrics/registry.h"
#include "tests/support/fake_linux.h"

namespace accelstat {

std::map<std::string, double> SeriesOf(const Snapshot& snapshot) {
  std::map<std::string, double> series;
  const std::string text = Registry(std::make_shared<Snapshot>(snapshot)).Text();
  for (std::string_view line : absl::StrSplit(text, '\n')) {
    if (!absl::ConsumePrefix(&line, "accel_")) continue;
    const size_t space = line.rfind(' ');
    const std::string name = absl::StrReplaceAll(line.substr(0, space), {{"\"", "'"}});
    EXPECT_TRUE(series.emplace(name, std::stod(std::string(line.substr(space)))).second) << line;
  }
  return series;
}

Rig::Rig() { SetProcess(1, "systemd"); }

void Rig::Wait(absl::Duration time) {
  os.Advance(time);
  os.Set("/proc/uptime", absl::ToDoubleSeconds(os.now));
}

void Rig::Skip() {
  Wait(options.interval);
  sampler_->Skip();
}

const Snapshot& Rig::Sample(absl::Duration wait) {
  Wait(wait);
  if (!sampler_) sampler_.emplace(shared_os, options, grouping);
  snapshot = sampler_->Sample();
  results = sampler_->results();
  const std::map<std::string, double> before = std::exchange(series_, SeriesOf(snapshot));
  for (const auto& [name, value] : series_) {
    const bool counter = name.substr(0, name.find('{')).ends_with("_total");
    if (counter && before.contains(name)) {
      EXPECT_GE(value, before.at(name)) << name;
    }
  }
  return snapshot;
}

double Rig::Value(const std::string& series) const {
  return series_.contains(series) ? series_.at(series) : NAN;
}

bool Rig::Has(const std::string& prefix) const {
  const auto next = series_.lower_bound(prefix);
  return next != series_.end() && next->first.starts_with(prefix);
}

std::string Rig::Doctor(const std::string& source, const std::string& device) const {
  for (const ProbeState& probe : snapshot.probes) {
    for (const Source& found : probe.sources) {
      if (found.name == source && found.device == device) {
        return absl::StrCat(Name(found.state), ": ", found.detail, " -> ", found.cure);
      }
    }
  }
  return "none";
}

std::string Rig::AddCard(int number, const std::string& driver, const std::string& address,
                         const std::string& pci_id) {
  return fake_linux::AddCard(os, number, driver, address, pci_id);
}

void Rig::SetProcess(int pid, const std::string& name, int user_ticks, int start_ticks) {
  fake_linux::SetProcess(os, pid, name, user_ticks, start_ticks);
}

void Rig::SetDescriptor(int pid, int number, const std::string& fdinfo, const std::string& node) {
  fake_linux::SetDescriptor(os, pid, number, fdinfo, node);
}

void Rig::EndProcess(int pid) { fake_linux::EndProcess(os, pid); }

std::string I915Client(int id, double render_seconds, const std::string& more) {
  return absl::StrFormat(
      "drm-driver:\ti915\ndrm-client-id:\t%d\ndrm-pdev:\t0000:00:02.0\ndrm-engine-render:\t%.0f "
      "ns\n%s",
      id, render_seconds * 1e9, more);
}

}  // namespace accelstat
