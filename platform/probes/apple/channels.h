// IOReport's channels: their names, and the time that they spend in states.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "platform/os/os.h"

namespace accelstat::apple {

// The answer for the first of `subjects` that IOReport has.
absl::StatusOr<ValueTree> SampleFirst(Os& os, std::initializer_list<std::string> subjects);

// The same for a subgroup of the power management processor, whose name differs by chip.
absl::StatusOr<ValueTree> SamplePmp(Os& os, const std::string& subgroup);

// Whether all of `name` is as `pattern` says, in which `#` stands for any digits, or for none. A
// die's mark before it, such as `DIE_1_` or `PRIM `, is passed over. A channel's parts have names
// that hold its own, so a search for a piece would count them too.
bool IsNamed(std::string_view name, std::string_view pattern);

bool HasState(const ValueTree& channel, std::string_view name);

// The time that a channel has spent powered, of all its time. States that are off are `OFF`,
// `IDLE`, `DOWN` and `INACT`.
Count PoweredTime(const ValueTree& channel, Instant now);

// The same for the states that `counts` picks by their place and name.
Count TimeInStates(const ValueTree& channel, Instant now,
                   absl::FunctionRef<bool(size_t, std::string_view)> counts);

// The mean frequency of a channel while it is powered.
class ClockMeter {
 public:
  // Over the time since the last call. `table` has the hertz of each powered state, in order.
  // 0 if it was off throughout. Unknown at first, or if it was in a state that `table` lacks.
  std::optional<double> Advance(const ValueTree& channel, std::span<const double> table);

 private:
  std::vector<uint64_t> last_;
};

}  // namespace accelstat::apple
