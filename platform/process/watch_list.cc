#include "platform/process/watch_list.h"

#include <fnmatch.h>

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "util/parse.h"

namespace accelstat {
namespace {

constexpr std::pair<std::string_view, std::string ProcessLabels::*> kPrefixes[] = {
    {"process:", &ProcessLabels::process},
    {"container:", &ProcessLabels::container},
    {"namespace:", &ProcessLabels::kubernetes_namespace},
    {"pod:", &ProcessLabels::pod}};

bool Glob(const std::string& glob, const std::string& text) {
  return !text.empty() && (glob == text || fnmatch(glob.c_str(), text.c_str(), 0) == 0);
}

}  // namespace

absl::StatusOr<WatchList> WatchList::Parse(std::string_view text) {
  WatchList list;
  for (const std::string_view item : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    std::string_view glob = absl::StripAsciiWhitespace(item);
    const auto* const prefix = absl::c_find_if(
        kPrefixes, [&](const auto& known) { return absl::ConsumePrefix(&glob, known.first); });
    const bool plain = prefix == std::end(kPrefixes);
    if (glob.empty() || (plain && glob.find(':') != std::string_view::npos)) {
      return absl::InvalidArgumentError(absl::StrCat(
          "'", item, "' is not NAME, process:NAME, container:NAME, namespace:NAME or pod:NAME"));
    }
    list.patterns_.push_back({plain ? &ProcessLabels::process : prefix->second, std::string(glob)});
  }
  return list;
}

absl::StatusOr<WatchList> WatchList::FamilyOf(std::string_view text) {
  const std::optional<int> pid = ParseInteger<int>(text);
  absl::StatusOr<WatchList> list = Parse(pid ? "" : text);
  if (!list.ok()) return list;
  list->is_family_ = true;
  list->pid_ = pid;
  return list;
}

WatchList WatchList::DescendantsOf(int pid) {
  WatchList list;
  list.is_family_ = true;
  list.parent_ = pid;
  return list;
}

bool WatchList::NeedsContainers() const {
  return absl::c_any_of(
      patterns_, [](const Pattern& pattern) { return pattern.label != &ProcessLabels::process; });
}

bool WatchList::Matches(const ProcessLabels& labels, const Command& command) const {
  return absl::c_any_of(patterns_, [&](const Pattern& pattern) {
    if (Glob(pattern.glob, labels.*pattern.label)) return true;
    // The kernel cuts the name to 15 bytes, and a program may change it.
    return pattern.label == &ProcessLabels::process &&
           (Glob(pattern.glob, command.program) || Glob(pattern.glob, command.script));
  });
}

}  // namespace accelstat
