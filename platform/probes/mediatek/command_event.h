// Parses a line of the APU driver's command log or trace event. The formats are defined by
// mdw_rv_tag.c, mdw_ap_tag.c and mdw_rv_events.h in drivers/misc/mediatek/apusys/midware/2.0.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/time/time.h"

namespace accelstat::mediatek {

struct CommandEvent {
  enum class Verb { kEnqueue, kStart, kDone, kDequeue, kOther };

  absl::Duration time;  // On the log's own clock.
  Verb verb = Verb::kOther;
  // Identifies the command on each of its lines. Usually a kernel address, so never show it.
  std::string key;
  std::optional<int> thread;
  std::optional<int> process;
  std::optional<uint64_t> serial;  // An inf_id: the session in the high 32 bits, then a counter.
  std::optional<bool> failed;      // Set if this line has a result.
};

// Both return nothing for a line without a time, or with a known verb but no command key.
std::optional<CommandEvent> ParseLogLine(std::string_view line);
std::optional<CommandEvent> ParseTraceLine(std::string_view line);

}  // namespace accelstat::mediatek
