// What a source of readings must offer.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "metrics/readings.h"

namespace accelstat {

// Finds its devices, again and again, and reads them without changing or waking anything. It
// keeps no counters: the assembler does. All calls come from one thread, which is the probe's own.
class Probe {
 public:
  virtual ~Probe() = default;

  // Returns what could be read, and a Source for each thing that it tried. May block.
  virtual Readings Read() = 0;

  // Between samples that are far apart, a probe that cannot wait is read each interval. It may
  // offer a cheaper way: Glance() reads only what could be lost, and returns true if all is as
  // before but for the counts. Otherwise Read() follows. Recall() is called before each Read(), and
  // gives the readings as of the last glance that returned true, if any has since the last Read().
  virtual bool Glance() { return false; }
  virtual std::optional<Readings> Recall() { return std::nullopt; }
};

struct NamedProbe {
  std::string name;  // That of its folder.
  std::unique_ptr<Probe> probe;
};

// What to tell the user of a source.
struct Advice {
  std::string_view gives;
  std::string_view if_absent{};
  std::string_view if_denied = "Run as root: sudo accelstat";
};

// The state, cause and cure of a source whose read ended in `status`.
Source Diagnose(std::string name, const absl::Status& status, const Advice& advice,
                std::string bus_id = "");

// Stores a result, and returns its status.
template <typename T, typename Place>
absl::Status Store(absl::StatusOr<T> result, Place& place) {
  if (!result.ok()) return result.status();
  place = *std::move(result);
  return absl::OkStatus();
}

// Keeps in `worst` the status that says most: a failure over a refusal over an absence.
void KeepWorst(absl::Status& worst, const absl::Status& status);

// The rule for a count of time that the kernel keeps, and may report late or a little too high.
CountRule KernelTimeRule(double unit_seconds, double max_per_second = 1);

// The same for a device's own count, which starts again when its driver is bound anew.
CountRule DeviceTimeRule(double unit_seconds, double max_per_second = 1);

// The rule for a chip's count of energy.
CountRule EnergyRule(double unit_joules, uint64_t modulus = 0);

// Paces work that need not be done on every read.
class Every {
 public:
  explicit Every(absl::Duration period) : period_(period) {}

  // True on the first call, and then once in each period.
  bool Due(Instant now) {
    if (now < next_) return false;
    next_ = now + period_;
    return true;
  }

 private:
  absl::Duration period_;
  Instant next_ = -absl::InfiniteDuration();
};

}  // namespace accelstat
