// Splits a stream of arbitrary chunks into lines, and defines the interface of line-based parsers.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "profiles/reader.h"

namespace accelstat::profiles {

inline constexpr size_t kMaxLineBytes = size_t{1} << 20;

// A line without its terminator, or one part of a line that is longer than kMaxLineBytes.
struct Line {
  enum class End { kLineBreak, kMoreFollows, kEndOfText };

  std::string_view text;
  bool is_start = true;  // False for all parts but the first.
  End end = End::kLineBreak;

  bool is_complete() const { return is_start && end != End::kMoreFollows; }
};

// Calls `take` for each line, ended by LF, CRLF or CR. Fails if the source does.
absl::Status ForEachLine(const TextSource& source, const std::function<void(const Line&)>& take);

// A log may hold anything, so each parser sees every line and picks out the lines it understands.
class LineFormat {
 public:
  virtual ~LineFormat() = default;

  // `line` is not empty and has no log prefix. `unfinished` means that the input ends mid-line.
  virtual void ReadLine(std::string_view line, bool unfinished) = 0;

  // Returns NotFound, with a message if it has a hint, if the input is no profile of this format.
  // The caller computes the sums, sorts the entries and adds the note about `skipped`.
  virtual absl::StatusOr<Profile> Finish() = 0;
};

// Each of these is defined in the file named for its format.
std::unique_ptr<LineFormat> MakeTfliteParser();
std::unique_ptr<LineFormat> MakeCoreMlParser();
std::unique_ptr<LineFormat> MakeNeuronParser();
std::unique_ptr<LineFormat> MakeOnnxRuntimeLogParser();
std::unique_ptr<LineFormat> MakeTorchTableParser(const ReadOptions& options);
std::unique_ptr<LineFormat> MakeLlamaParser();
std::unique_ptr<LineFormat> MakeRknnParser();

inline constexpr std::string_view kEndsEarlyNote =
    "The profile ends early, so operators may be missing.";

}  // namespace accelstat::profiles
