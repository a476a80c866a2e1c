#include "profiles/lines.h"

#include <algorithm>
#include <string>
#include <utility>

namespace accelstat::profiles {
namespace {

class LineJoiner {
 public:
  explicit LineJoiner(const std::function<void(const Line&)>& take) : take_(take) {}

  // `text` must not contain a line break.
  void Add(std::string_view text, Line::End end) {
    while (pending_.size() + text.size() > kMaxLineBytes) {
      const size_t room = kMaxLineBytes - pending_.size();
      pending_.append(text.substr(0, room));
      text.remove_prefix(room);
      Emit(pending_, Line::End::kMoreFollows);
    }
    if (end == Line::End::kLineBreak && pending_.empty()) return Emit(text, end);
    pending_.append(text);
    if (end != Line::End::kMoreFollows && !pending_.empty()) Emit(pending_, end);
  }

 private:
  void Emit(std::string_view text, Line::End end) {
    const bool is_start = std::exchange(at_start_, end != Line::End::kMoreFollows);
    take_({.text = text, .is_start = is_start, .end = end});
    pending_.clear();
  }

  const std::function<void(const Line&)>& take_;
  std::string pending_;
  bool at_start_ = true;
};

}  // namespace

absl::Status ForEachLine(const TextSource& source, const std::function<void(const Line&)>& take) {
  LineJoiner joiner(take);
  bool after_return = false;
  while (true) {
    const absl::StatusOr<std::string_view> next = source();
    if (!next.ok()) return next.status();
    const std::string_view chunk = *next;
    if (chunk.empty()) {
      joiner.Add("", Line::End::kEndOfText);
      return absl::OkStatus();
    }

    // Cache both positions, or a file that lacks one terminator would be rescanned for every line.
    size_t feed = chunk.find('\n');
    size_t carriage_return = chunk.find('\r');
    for (size_t at = 0; at < chunk.size();) {
      if (std::exchange(after_return, false) && chunk[at] == '\n') ++at;
      if (feed < at) feed = chunk.find('\n', at);
      if (carriage_return < at) carriage_return = chunk.find('\r', at);
      const size_t end = std::min({feed, carriage_return, chunk.size()});
      joiner.Add(chunk.substr(at, end - at),
                 end < chunk.size() ? Line::End::kLineBreak : Line::End::kMoreFollows);
      after_return = end == carriage_return;
      at = end + 1;
    }
  }
}

}  // namespace accelstat::profiles
