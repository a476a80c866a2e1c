// What came through the door in a few samples. Answers are kept by their question and not in their
// order, so a capture still serves probes that have changed. docs/formats.md describes the file.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "metrics/counter.h"
#include "platform/os/library.h"

namespace accelstat::capture {

inline constexpr int kVersion = 1;

struct Answer {
  absl::Status status;
  std::string text;

  bool operator==(const Answer&) const = default;
};

struct Sample {
  Instant now;  // The clocks stand still within a sample.
  absl::Time wall_time;
  // By a verb, a space and a subject, such as `read /proc/stat`.
  std::map<std::string, Answer> answers;
};

struct Capture {
  std::map<std::string, std::string> flags;  // Those that choose the sources.
  std::vector<Sample> samples;
  std::string damage;  // Why the file's end was of no use, if so.

  // As of a sample. Null if it had not been asked by then.
  const Answer* Find(const std::string& question, size_t sample) const;
};

// What is taken from a pipe is there once. Other answers stand until the next.
bool IsTakenOnce(std::string_view question);

// The questions whose subject has several parts.
std::string ReadQuestion(const std::string& path, size_t offset);
std::string LibraryQueryKey(const LibraryQuery& question);
std::string PerfSubject(uint32_t type, int cpu, const std::vector<uint64_t>& configs);
std::string IoctlQuestion(const std::string& path, uint32_t request, size_t result_bytes);
// The program's name, and the how-manyth start of it this is. Counts that in `starts`.
std::string RunName(const std::string& program, std::map<std::string, int>& starts);

std::string Format(const Capture& capture);

// Keeps the samples before any damage. Fails if there are none.
absl::StatusOr<Capture> Load(const std::string& path);

}  // namespace accelstat::capture
