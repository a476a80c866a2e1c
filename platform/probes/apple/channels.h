// Queries IOReport channels and converts the time that they spend in each state.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "platform/os/os.h"

namespace accelstat::apple {

// Samples the channels of `subject`, which is `group` or `group/subgroup`.
absl::StatusOr<ValueTree> SampleChannels(Os& os, const std::string& subject);

// Samples a subgroup of the power management processor (PMP), whose group name varies by chip.
absl::StatusOr<ValueTree> SamplePmp(Os& os, const std::string& subgroup);

// Returns true if all of `name` matches `pattern`, where `#` matches zero or more digits. A die
// prefix such as `DIE_1_` or `PRIM ` is ignored. A substring match would also count subchannels,
// whose names contain their parent's.
bool MatchesName(std::string_view name, std::string_view pattern);

bool HasState(const ValueTree& channel, std::string_view name);

// Returns the time that a channel has spent in states other than OFF, IDLE, DOWN and INACT.
Count PoweredTime(const ValueTree& channel, Instant now);

// Returns the time that a channel has spent in the states that `counts` selects by index and name.
Count TimeInStates(const ValueTree& channel, Instant now,
                   absl::FunctionRef<bool(size_t, std::string_view)> counts);

// Returns the share of the time between two results of TimeInStates() that was spent in the
// selected states, or nullopt if the channel stood still or was reset.
std::optional<double> ShareBetween(const Count& before, const Count& after);

// Computes the mean frequency of a channel while it is powered.
class ClockMeter {
 public:
  // Returns the mean since the last call, given each powered state's hertz in `table`. Returns 0 if
  // the channel stayed off, and nullopt on the first call or if `table` lacks a used state.
  std::optional<double> Advance(const ValueTree& channel, std::span<const double> table);

 private:
  std::vector<uint64_t> last_;
};

}  // namespace accelstat::apple
