#include "profiles/lines.h"

#include <algorithm>
#include <string>
#include <utility>

namespace accelstat::profiles {
namespace {

class LineJoiner {
 public:
  explicit LineJoiner(const std::function<absl::Status(const Line&)>& take) : take_(take) {}

  // `text` holds no line break.
  absl::Status Add(std::string_view text, Line::End end) {
    while (held_.size() + text.size() > kMaxLineBytes) {
      const size_t room = kMaxLineBytes - held_.size();
      held_.append(text.substr(0, room));
      text.remove_prefix(room);
      if (absl::Status status = Give(held_, Line::End::kMoreFollows); !status.ok()) return status;
    }
    if (end == Line::End::kLineBreak && held_.empty()) return Give(text, end);
    held_.append(text);
    if (end == Line::End::kMoreFollows || held_.empty()) return absl::OkStatus();
    return Give(held_, end);
  }

 private:
  absl::Status Give(std::string_view text, Line::End end) {
    const bool starts = std::exchange(starts_, end != Line::End::kMoreFollows);
    absl::Status status = take_({.text = text, .starts = starts, .end = end});
    held_.clear();
    return status;
  }

  const std::function<absl::Status(const Line&)>& take_;
  std::string held_;
  bool starts_ = true;
};

}  // namespace

absl::Status ForEachLine(const TextSource& source,
                         const std::function<absl::Status(const Line&)>& take) {
  LineJoiner joiner(take);
  bool after_return = false;
  while (true) {
    const absl::StatusOr<std::string_view> next = source();
    if (!next.ok()) return next.status();
    const std::string_view piece = *next;
    if (piece.empty()) return joiner.Add("", Line::End::kEndOfText);

    // Both places are kept, or the search for the kind that a file lacks would be made each line.
    size_t feed = piece.find('\n');
    size_t carriage_return = piece.find('\r');
    for (size_t at = 0; at < piece.size();) {
      if (std::exchange(after_return, false) && piece[at] == '\n') ++at;
      if (feed < at) feed = piece.find('\n', at);
      if (carriage_return < at) carriage_return = piece.find('\r', at);
      const size_t end = std::min({feed, carriage_return, piece.size()});
      absl::Status status =
          joiner.Add(piece.substr(at, end - at),
                     end < piece.size() ? Line::End::kLineBreak : Line::End::kMoreFollows);
      if (!status.ok()) return status;
      after_return = end == carriage_return;
      at = end + 1;
    }
  }
}

}  // namespace accelstat::profiles
