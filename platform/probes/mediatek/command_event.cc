#include "platform/probes/mediatek/command_event.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "util/parse.h"

namespace accelstat::mediatek {
namespace {

using Verb = CommandEvent::Verb;

constexpr std::pair<std::string_view, Verb> kVerbs[] = {
    {"enque", Verb::kEnqueue}, {"0", Verb::kEnqueue},    {"start", Verb::kStart},
    {"1", Verb::kStart},       {"done", Verb::kDone},    {"end", Verb::kDone},
    {"2", Verb::kDone},        {"deque", Verb::kDequeue}};

// Parses seconds with six decimals.
std::optional<absl::Duration> ParseTimestamp(std::string_view text) {
  const std::pair<std::string_view, std::string_view> parts =
      absl::StrSplit(absl::StripAsciiWhitespace(text), absl::MaxSplits('.', 1));
  const std::optional<uint32_t> seconds = ParseInteger<uint32_t>(parts.first);
  const std::optional<uint32_t> micros = ParseInteger<uint32_t>(parts.second);
  if (!seconds || !micros || parts.second.size() != 6) return std::nullopt;
  return absl::Seconds(*seconds) + absl::Microseconds(*micros);
}

// Returns the value of `key`. `payload` is a verb and then `key=value` pairs, separated by commas.
std::string_view FieldOf(std::string_view payload, std::string_view key) {
  for (size_t at = 0; (at = payload.find(key, at + 1)) != std::string_view::npos;) {
    const size_t end = at + key.size();
    if (payload[at - 1] != ',' || end >= payload.size() || payload[end] != '=') continue;
    return payload.substr(end + 1, payload.find(',', end) - end - 1);
  }
  return "";
}

std::optional<int> IdOf(std::string_view payload, std::string_view key) {
  const std::optional<int> id = ParseInteger<int>(FieldOf(payload, key));
  return id > 0 ? id : std::nullopt;
}

std::string KeyOf(std::string_view payload) {
  for (const std::string_view key : {"inf_id", "kid", "rvid"}) {
    if (const std::string_view value = FieldOf(payload, key); !value.empty()) {
      return std::string(value);
    }
  }
  // If the kernel schedules commands, each part of a command is submitted separately.
  const std::string_view command = FieldOf(payload, "cmd_id");
  if (command.empty()) return "";
  return absl::StrCat(command, FieldOf(payload, "sc_info"), FieldOf(payload, "dev_name"));
}

std::optional<CommandEvent> ParsePayload(std::optional<absl::Duration> time,
                                         std::string_view payload) {
  if (!time) return std::nullopt;
  payload = absl::StripAsciiWhitespace(payload);
  CommandEvent event{*time};
  for (const auto& [word, verb] : kVerbs) {
    if (payload.substr(0, payload.find(',')) == word) event.verb = verb;
  }
  if (event.verb == Verb::kOther) return event;
  event.key = KeyOf(payload);
  if (event.key.empty()) return std::nullopt;
  event.thread = IdOf(payload, "pid");
  event.process = IdOf(payload, "tgid");
  event.serial = ParseInteger(absl::StripPrefix(FieldOf(payload, "inf_id"), "0x"), 16);
  for (const std::string_view key : {"sc_rets", "c_ret", "ret"}) {
    const std::string_view result = FieldOf(payload, key);
    if (result.empty()) continue;
    event.failed = event.failed.value_or(false) || (result != "0" && result != "0x0");
  }
  // The driver logs `done` before it copies sc_rets from the firmware, so 0 there proves nothing.
  if (event.verb == Verb::kDone && event.failed == false && FieldOf(payload, "ret").empty()) {
    event.failed.reset();
  }
  return event;
}

}  // namespace

// [  812.960000] 1502:start,pid=1502,...
std::optional<CommandEvent> ParseLogLine(std::string_view line) {
  const size_t close = line.find(']');
  const size_t colon = line.find(':', close);
  if (!line.starts_with('[') || colon == std::string_view::npos) return std::nullopt;
  return ParsePayload(ParseTimestamp(line.substr(1, close - 1)), line.substr(colon + 1));
}

// name-1502 [003] ..... 812.960000: mdw_rv_cmd: start,pid=1502,...
std::optional<CommandEvent> ParseTraceLine(std::string_view line) {
  constexpr std::string_view kEvent = ": mdw_rv_cmd: ";
  const size_t at = line.rfind(kEvent);  // The thread's name could contain the same text.
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view head = line.substr(0, at);
  std::optional<CommandEvent> event = ParsePayload(ParseTimestamp(head.substr(head.rfind(' ') + 1)),
                                                   line.substr(at + kEvent.size()));
  // The layout without a tgid prints other values under the names of the results.
  if (event && !event->process) event->failed.reset();
  return event;
}

}  // namespace accelstat::mediatek
