// Divides the samples of a run among the phases that the command marks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "exporter/analysis/observation.h"

namespace accelstat {

// A step between two samples can span a mark, and a late source shows work after its phase has
// ended. So a phase has two observations of a device, between which the truth lies.
struct PhaseOnDevice {
  Observation certain;   // The steps that can show only work of this phase.
  Observation possible;  // The steps that can show any work of this phase.
  // The length of the certain steps, without those that wait for late counts after the exit.
  double certain_seconds = 0;
  std::optional<uint64_t> own_peak_bytes;
};

// All the spans of time that were marked with one name.
struct PhaseObservation {
  std::string name;
  double start_seconds = 0;  // Of the first span.
  double end_seconds = 0;    // Of the last span that has ended.
  double seconds = 0;
  uint64_t spans = 0;
  std::optional<uint64_t> count = 0;  // Unknown unless every span has a count.
  // The command's CPU time, over the steps that lie within the phase.
  double cpu_seconds = 0;
  double sampled_seconds = 0;
  std::optional<uint64_t> peak_resident_bytes;
  std::map<std::string, PhaseOnDevice> devices;
};

// Times are in seconds since the last sample of the baseline.
class PhaseTracker {
 public:
  static constexpr size_t kMaxPhases = 64;
  static constexpr char kFirstName[] = "(start)";     // Lasts until the first mark.
  static constexpr char kOverflowName[] = "(other)";  // Stands for the names beyond kMaxPhases.

  // The other calls do nothing before this one. `baseline` holds every sample so far.
  void Start(const Observation& baseline, double seconds);

  void Mark(const std::string& name, std::optional<uint64_t> count, double seconds);

  // `whole` has just been given the snapshot. Every mark that was written before the snapshot was
  // complete must have been passed to Mark().
  void Add(const Observation& whole, const Snapshot& snapshot, Step step);

  // Returns the phases of a command that ran for `wall_seconds`, or none if it marked none.
  std::vector<PhaseObservation> Finish(double wall_seconds) const;

 private:
  void AddCommand(const Observation& whole, const Snapshot& snapshot, Step step);
  void AddDevice(const Observation& whole, const Device& device, const Snapshot& snapshot,
                 Step step);

  std::optional<Observation> baseline_;
  std::vector<PhaseObservation> phases_;
  size_t current_ = 0;
  double span_start_ = 0;  // Of the current span.
  double entered_ = 0;     // When the current phase took over from another one.
  double cpu_seconds_ = 0;
  // By device, the time up to which the samples so far have shown all work.
  std::map<std::string, double> shown_until_;
};

// Returns whether the device did work during the baseline that an estimate has to subtract.
bool HasBusyBaseline(const DeviceObservation& seen);

}  // namespace accelstat
