// The real probes and the real assembler on a fake machine, without threads.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "metrics/assembler.h"
#include "platform/probes/selection.h"
#include "tests/support/fake_os.h"
#include "tests/support/stepped_sampler.h"

namespace accelstat {

// The values of /metrics by series, each written as there but without `accel_`, and with single
// quotes: `engine_busy_seconds_total{device='gpu0',engine='render'}`. Fails the test on a
// duplicate.
std::map<std::string, double> SeriesOf(const Snapshot& snapshot);

class Rig : public ::testing::Test {
 protected:
  Rig();

  // Moves the clock on and samples. Fails the test if a counter has fallen.
  const Snapshot& Sample(absl::Duration wait = absl::Seconds(1));

  // An interval passes in which nobody asks for a sample.
  void Skip();

  // Of the last sample. NaN if there is no such series, which equals nothing.
  double Value(const std::string& series) const;
  // Whether the last sample has a series that starts so.
  bool Has(const std::string& prefix) const;
  // `state: detail -> cure`, or `none`.
  std::string Doctor(const std::string& source, const std::string& device = "") const;

  // Returns the folder of the card. Its render node is renderD(127 + number).
  std::string AddCard(int number, const std::string& driver, const std::string& address,
                      const std::string& pci_id = "8086:7D55");
  void SetProcess(int pid, const std::string& name, int user_ticks = 0, int start_ticks = 500);
  void SetDescriptor(int pid, int number, const std::string& fdinfo,
                     const std::string& node = "/dev/dri/renderD128");
  void EndProcess(int pid);

  std::shared_ptr<FakeOs> shared_os = std::make_shared<FakeOs>();
  FakeOs& os = *shared_os;
  ProbeOptions options;  // These two count until the first sample.
  GroupingOptions grouping;
  Snapshot snapshot;
  std::vector<ProbeResult> results;

 private:
  void Wait(absl::Duration time);

  std::optional<SteppedSampler> sampler_;
  std::map<std::string, double> series_;
};

// The fdinfo of a client of i915 at 0000:00:02.0.
std::string I915Client(int id, double render_seconds, const std::string& more = "");

}  // namespace accelstat
