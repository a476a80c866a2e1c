// One line of the APU driver's command log, or of its trace event. The formats are those of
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
  // The same on each line of one command. It is a kernel address as a rule, and must never be
  // shown.
  std::string key;
  std::optional<int> thread;
  std::optional<int> process;
  std::optional<uint64_t> serial;  // An inf_id: a session above bit 32, and its count below.
  std::optional<bool> failed;      // If this line has a result.
};

// Nothing for a line that has no time, or whose verb is known but whose command is not.
std::optional<CommandEvent> ParseLogLine(std::string_view line);
std::optional<CommandEvent> ParseTraceLine(std::string_view line);

}  // namespace accelstat::mediatek
