// The one function that answers "did this process work on this device?". The live views and the
// alert rules get its result through DoubtTracker, and `run` calls it for a whole command.
#pragma once

#include <optional>
#include <string_view>

#include "metrics/accounting.h"

namespace accelstat {

// Less busy time than this does not count as work, because opening a device can take as long.
inline constexpr double kMinWorkSeconds = 0.001;

// Whether a device was used for the kind of work that models do.
enum class Answer {
  kYes,
  kNo,
  kElsewhere,  // Only from `run`: the command idled, and another process began to use the device.
  kCannotTell,
  kLast = kCannotTell,
};
std::string_view Name(Answer answer);

// Why a process may have done work on a device that its busy time does not show.
enum class Doubt {
  kUnattributed,  // The device did work that is attributed to no process.
  kShared,        // Work is attributed to the process's app, or to a service that it may call.
  kLate,          // The process's count stood still while the device stayed awake.
  kUncounted,     // The process can submit a kind of work that the driver does not count.
  kUnreadable,    // It is not known which devices the process has open.
  kTooBrief,      // Only from `run`: too few samples saw the command.
  kConflict,      // Only from `run`: nothing was counted, but another signal rose.
  kNoBusyTime,    // No source gives the busy time, and none proves that the device was idle.
  kSampled,       // Too few samples were taken to rule out work beside that of a busy neighbour.
  kLast = kSampled,
};
// Returns the value of the label `reason`.
std::string_view Name(Doubt doubt);

// A figure of the whole device from which work can be inferred.
enum class Signal { kBusyTime, kAwakeTime, kEnergy, kInterrupts };

// How far figures rose above their baselines. A rise that may be noise is 0.
struct Rises {
  double busy_seconds = 0;  // Time that is unattributed, or attributed to an app or a service.
  double awake_seconds = 0;
  double joules = 0;
  double interrupts = 0;
  double counted_seconds = 0;  // Time on any engine that is attributed to any process.
};

// What was observed of one device and one subject, which is a process or a command, over a span of
// time. Times are on the engines that run models, unless a comment says otherwise.
struct Evidence {
  double seconds = 0;

  bool holds = false;       // The subject had the device open.
  bool unreadable = false;  // The subject may have had it open unseen.
  bool timed = false;       // A source gives the subject's own busy time.
  bool stalled = false;     // That time may lag: see DeviceUse::stalled.
  bool uncounted = false;   // See ClientReading::uncounted.
  bool too_brief = false;
  double held_seconds = 0;  // For how long it has been seen to hold the device, in all spans.
  double own_seconds = 0;
  double own_executions = 0;
  double shared_seconds = 0;  // Of the subject's app, and of services.

  double others_seconds = 0;
  double counted_seconds = 0;  // Of all processes, on all engines.
  // The device's own count minus that of all processes. Empty if the device has no count of its
  // own.
  std::optional<double> unattributed_seconds;
  std::optional<double> awake_seconds;
  std::optional<double> joules;
  std::optional<double> interrupts;

  bool has_uncounted_holder = false;  // Of any process, the subject included.

  Rises rises;
  // Another process whose time is not counted has the device open, or could have caused the rises.
  bool has_untimed_neighbour = false;
  bool contested = false;
};

struct Decision {
  Answer answer = Answer::kCannotTell;
  // Always set for "cannot tell", and never for "no". With "yes", the subject's own time may be too
  // low.
  std::optional<Doubt> doubt;
  // The signal from which a "yes" is estimated, or that contradicts the counted time.
  std::optional<Signal> signal;
};

// Notes that a service holds the device. Without time of its own, it may work for any process.
inline void NoteService(bool timed, Accounting& accounting) {
  if (!timed) accounting.users_hidden = true;
}

// "No" needs proof, and "yes" needs work: docs/run.md gives the rules in words.
Decision Decide(const Accounting& accounting, const Evidence& evidence);

}  // namespace accelstat
