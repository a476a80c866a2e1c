#include <algorithm>

#include "platform/os/files.h"
#include "platform/probes/mediatek/command_source.h"

namespace accelstat::mediatek {
namespace {

constexpr char kLogPath[] = "/proc/aputag/mdw";

// The size of the smallest ring buffer in any version of the driver.
constexpr std::ptrdiff_t kRingLines = 3000;

// Lines can have equal times, so the position to resume at is found by the text before it.
constexpr int kRememberedLines = 4;

class CommandLog final : public CommandSource {
 public:
  explicit CommandLog(Os& os) : CommandSource(os, kLogPath, ParseLogLine) {}

 private:
  // Returns the offset of the first line after the remembered lines.
  std::optional<size_t> FindResumeOffset(std::string_view text) const {
    if (const size_t at = text.rfind(*tail_); at != std::string_view::npos)
      return at + tail_->size();
    // The ring buffer may have kept only the last few of those lines.
    for (std::string_view rest = *tail_; !rest.empty(); rest.remove_prefix(rest.find('\n') + 1)) {
      if (text.starts_with(rest)) return rest.size();
    }
    return std::nullopt;
  }

  absl::StatusOr<NewLines> ReadNewLines() override {
    absl::StatusOr<std::string> read = ReadFile(os_, kLogPath, kLargeFileBytes);
    if (!read.ok()) return read.status();
    const std::string_view text = std::string_view(*read).substr(0, read->rfind('\n') + 1);

    NewLines lines{.history = !tail_};
    const std::optional<size_t> from =
        tail_ && !tail_->empty() ? FindResumeOffset(text) : std::nullopt;
    if (tail_ && !from) {
      if (std::count(text.begin(), text.end(), '\n') >= kRingLines) {
        lines.gap = "the log wrapped";
      } else if (!tail_->empty()) {
        lines.gap = "the log was cleared";
      }
    }
    lines.text = text.substr(from.value_or(0));

    size_t start = text.size();
    for (int kept = 0; kept < kRememberedLines && start > 1; ++kept) {
      start = text.rfind('\n', start - 2) + 1;
    }
    tail_ = text.substr(start);
    return lines;
  }

  std::optional<std::string> tail_;
};

}  // namespace

std::unique_ptr<CommandSource> MakeCommandLog(Os& os) { return std::make_unique<CommandLog>(os); }

}  // namespace accelstat::mediatek
