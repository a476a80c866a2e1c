#include "exporter/analysis/phase_file.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "platform/os/native.h"
#include "util/parse.h"
#include "util/text.h"

namespace accelstat {
namespace {

constexpr size_t kMaxPhaseLineBytes = 200;
constexpr off_t kMaxPhaseFileBytes = off_t{64} << 20U;
constexpr size_t kMaxMarksPerSample = 50'000;

// The sum of all counts in a file then fits in 64 bits.
constexpr uint64_t kMaxInferences = 100'000'000'000;

// Returns what the file holds at `offset`, up to `size` bytes.
std::string ReadAt(int file, off_t offset, size_t size) {
  std::string text(size, '\0');
  const ssize_t got = pread(file, text.data(), size, offset);
  text.resize(got > 0 ? static_cast<size_t>(got) : 0);
  return text;
}

}  // namespace

std::optional<PhaseMark> ParsePhaseLine(std::string_view line) {
  if (line.size() > kMaxPhaseLineBytes) return PhaseMark{.name = "(unnamed)", .malformed = true};
  line = absl::StripAsciiWhitespace(absl::StripPrefix(line, "\xEF\xBB\xBF"));
  if (line.empty()) return std::nullopt;
  const size_t space = line.find_last_of(" \t");
  double number = 0;
  if (space == std::string_view::npos || !absl::SimpleAtod(line.substr(space + 1), &number)) {
    return PhaseMark{.name = CleanText(line)};
  }
  PhaseMark mark{.name = CleanText(absl::StripAsciiWhitespace(line.substr(0, space))),
                 .count = ParseInteger(line.substr(space + 1))};
  if (mark.count > kMaxInferences) mark.count.reset();
  mark.malformed = !mark.count;
  return mark;
}

absl::StatusOr<std::unique_ptr<PhaseFile>> PhaseFile::Create() {
  const char* const variable = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe)
  // A relative path would stop working when the command changes its directory.
  const std::string folder = variable != nullptr && *variable == '/' ? variable : "/tmp";
  std::string path = folder + "/accelstat-phases-XXXXXX";
  FileDescriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (file.get() < 0) return ErrnoError(errno, "create the file for phases in", folder);
  std::unique_ptr<PhaseFile> phases(new PhaseFile());
  phases->path_ = std::move(path);
  phases->file_ = std::move(file);
  return phases;
}

PhaseFile::~PhaseFile() {
  stopping_ = true;
  [[maybe_unused]] const int woken = ftruncate(file_.get(), 0);
  if (thread_.joinable()) thread_.join();
  unlink(path_.c_str());
}

void PhaseFile::StartWatching() {
  const auto watch = [this](const FileDescriptor& notices) {
    // The user may have used up their inotify instances. poll() then only sleeps.
    const int timeout_milliseconds = notices.get() >= 0 ? 200 : 1;
    while (!stopping_) {
      pollfd wait{notices.get(), POLLIN};
      if (poll(&wait, 1, timeout_milliseconds) > 0) native::ClearWriteNotices(notices.get());
      if (overflowed_) absl::SleepFor(absl::Milliseconds(5));
      const std::lock_guard lock(mutex_);
      ReadNewLines();
    }
  };
  thread_ = std::thread(watch, native::WatchWrites(path_, file_.get()));
}

void PhaseFile::ReadNewLines() {
  // A command that writes with `>` in place of `>>` has replaced what was read before.
  const off_t last_start = offset_ - static_cast<off_t>(last_read_.size());
  if (ReadAt(file_.get(), last_start, last_read_.size()) != last_read_) {
    offset_ = 0;
    last_read_.clear();
  }
  while (!overflowed_) {
    std::string text = ReadAt(file_.get(), offset_, 4096);
    if (text.empty()) return;
    AddText(text, std::chrono::steady_clock::now());
    offset_ += static_cast<off_t>(text.size());
    last_read_ = std::move(text);
    overflowed_ = offset_ > kMaxPhaseFileBytes || marks_.size() > kMaxMarksPerSample;
  }
  // An endless writer must not fill the disk.
  marks_.clear();
  [[maybe_unused]] const int emptied = ftruncate(file_.get(), 0);
}

void PhaseFile::AddText(std::string_view text, std::chrono::steady_clock::time_point time) {
  while (true) {
    const size_t end = text.find('\n');
    line_ += text.substr(0, end).substr(0, kMaxPhaseLineBytes + 1 - line_.size());
    if (end == std::string_view::npos) return;
    text.remove_prefix(end + 1);
    if (std::optional<PhaseMark> mark = ParsePhaseLine(std::exchange(line_, {}))) {
      mark->time = time;
      malformed_ += mark->malformed ? 1 : 0;
      marks_.push_back(*std::move(mark));
    }
  }
}

std::vector<PhaseMark> PhaseFile::Take() {
  const std::lock_guard lock(mutex_);
  ReadNewLines();
  return std::exchange(marks_, {});
}

std::vector<std::string> PhaseFile::Complaints() {
  const std::lock_guard lock(mutex_);
  if (overflowed_) {
    return {"The command wrote too much to $ACCELSTAT_PHASES, so the report has no phases."};
  }
  std::vector<std::string> complaints;
  if (malformed_ > 0) {
    complaints.push_back(absl::StrCat(malformed_, malformed_ == 1 ? " line" : " lines",
                                      " in $ACCELSTAT_PHASES had more than ", kMaxPhaseLineBytes,
                                      " bytes, or a count that is not a whole number from 0 up."));
  }
  if (!line_.empty()) {
    complaints.emplace_back("The last line in $ACCELSTAT_PHASES has no newline, and is ignored.");
  }
  return complaints;
}

}  // namespace accelstat
