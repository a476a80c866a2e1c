#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "platform/capture/capture.h"
#include "platform/os/files.h"
#include "util/line_reader.h"
#include "util/text.h"

namespace accelstat::capture {
namespace {

constexpr std::string_view kHeading = "accelstat capture ";

// Tabs are not escaped, as the kernel's files are full of them. Trailing space is, as an editor
// could remove it.
std::string Escape(std::string_view text) {
  const std::string plain = absl::StrReplaceAll(text, {{"\\", "\\x5c"}});
  std::string line =
      absl::StrJoin(absl::StrSplit(plain, '\t'), "\t",
                    [](std::string* out, std::string_view part) { *out += CleanText(part); });
  if (line.ends_with(' ') || line.ends_with('\t')) {
    line.replace(line.size() - 1, 1, line.back() == ' ' ? "\\x20" : "\\x09");
  }
  return line;
}

std::string Unescape(std::string_view line) {
  std::string text;
  while (!line.empty()) {
    const std::optional<uint8_t> byte = line.starts_with("\\x") && line.size() >= 4
                                            ? ParseInteger<uint8_t>(line.substr(2, 2), 16)
                                            : std::nullopt;
    text += byte ? static_cast<char>(*byte) : line.front();
    line.remove_prefix(byte ? 4 : 1);
  }
  return text;
}

void AppendResponse(const Response& response, std::string& file) {
  if (!response.status.ok()) {
    absl::StrAppend(&file, "! ", absl::StatusCodeToString(response.status.code()), " ",
                    Escape(response.status.message()), "\n");
  }
  for (std::string_view rest = response.text; !rest.empty();) {
    const size_t end = rest.find('\n');
    absl::StrAppend(&file, end == std::string_view::npos ? ":" : "|", end == 0 ? "" : " ",
                    Escape(rest.substr(0, end)), "\n");
    rest.remove_prefix(end == std::string_view::npos ? rest.size() : end + 1);
  }
}

std::pair<std::string_view, std::string_view> FirstWordAndRest(std::string_view line) {
  return absl::StrSplit(line, absl::MaxSplits(' ', 1));
}

class Parser {
 public:
  // Returns false if the line is not valid at this point.
  bool Take(std::string_view line) {
    const auto [word, rest] = FirstWordAndRest(line);
    if (line.empty() || line.front() == '#') return true;
    if (word == "|" || word == ":" || word == "!")
      return response_ != nullptr && Continue(word, rest);
    response_ = nullptr;
    if (word == "end") {
      ended_ = true;
    } else if (word == "flag") {
      const auto [name, value] = FirstWordAndRest(rest);
      capture_.flags[std::string(name)] = Unescape(value);
    } else if (word == "sample") {
      return StartSample(rest);
    } else {
      if (capture_.samples.empty() || word.empty() || !absl::ascii_islower(word.front()))
        return false;
      response_ = &(capture_.samples.back().responses[Unescape(line)] = {});
    }
    return true;
  }

  bool ended() const { return ended_; }
  Capture& capture() { return capture_; }

 private:
  bool StartSample(std::string_view times) {
    const auto [monotonic, wall] = FirstWordAndRest(times);
    const std::optional<int64_t> nanoseconds = ParseInteger<int64_t>(monotonic);
    Sample& sample = capture_.samples.emplace_back();
    sample.now = absl::Nanoseconds(nanoseconds.value_or(0));
    return nanoseconds && absl::ParseTime(absl::RFC3339_full, wall, &sample.wall_time, nullptr);
  }

  bool Continue(std::string_view mark, std::string_view rest) {
    if (mark != "!") {
      absl::StrAppend(&response_->text, Unescape(rest), mark == "|" ? "\n" : "");
      return true;
    }
    const auto [name, message] = FirstWordAndRest(rest);
    for (int number = 1; number <= static_cast<int>(absl::StatusCode::kUnauthenticated); ++number) {
      const auto code = static_cast<absl::StatusCode>(number);
      if (absl::StatusCodeToString(code) == name) response_->status = {code, Unescape(message)};
    }
    return !response_->status.ok();
  }

  Capture capture_;
  Response* response_ = nullptr;
  bool ended_ = false;
};

absl::Status CheckHeading(LineReader& lines) {
  absl::StatusOr<std::string_view> line = lines.Next();
  while (line.ok() && absl::StripAsciiWhitespace(*line).empty()) line = lines.Next();
  if (!line.ok() && !absl::IsOutOfRange(line.status())) return line.status();
  std::string_view rest = absl::StripAsciiWhitespace(line.value_or(""));
  const std::optional<int> version =
      absl::ConsumePrefix(&rest, kHeading) ? ParseInteger<int>(rest) : std::nullopt;
  if (version == kVersion) return absl::OkStatus();
  std::string why = !line.ok() ? "the file is empty"
                    : rest.starts_with('{')
                        ? "the file is not a capture. For a recording, use --replay"
                        : "the file is not an accelstat capture";
  if (version > kVersion)
    why = absl::StrCat("the file has version ", *version,
                       " of the format, which needs a newer accelstat");
  return absl::DataLossError(absl::StrCat("cannot read ", lines.name(), ": ", why));
}

}  // namespace

std::string Format(const Capture& capture) {
  std::string file = absl::StrCat(
      kHeading, kVersion, "\n",
      "# What accelstat read of a machine. To see it: accelstat --from_capture=FILE\n");
  for (const auto& [name, value] : capture.flags)
    absl::StrAppend(&file, "flag ", name, " ", Escape(value), "\n");
  for (size_t index = 0; index < capture.samples.size(); ++index) {
    const Sample& sample = capture.samples[index];
    absl::StrAppend(&file, "\nsample ", absl::ToInt64Nanoseconds(sample.now), " ",
                    absl::FormatTime(absl::RFC3339_full, sample.wall_time, absl::UTCTimeZone()),
                    "\n");
    for (const auto& [request, response] : sample.responses) {
      const Response* const before =
          index == 0 || IsPipeData(request) ? nullptr : capture.Find(request, index - 1);
      if (before != nullptr && *before == response) continue;
      absl::StrAppend(&file, Escape(request), "\n");
      AppendResponse(response, file);
    }
  }
  return file + "\nend\n";
}

absl::StatusOr<Capture> Load(const std::string& path) {
  const absl::StatusOr<std::unique_ptr<LineReader>> opened = LineReader::Open(path);
  if (!opened.ok()) return opened.status();
  LineReader& lines = **opened;
  if (absl::Status status = CheckHeading(lines); !status.ok()) return status;
  Parser parser;
  std::string damage;
  while (!parser.ended() && damage.empty()) {
    const absl::StatusOr<std::string_view> line = lines.Next();
    if (!line.ok()) {
      damage = absl::IsOutOfRange(line.status()) ? "the file is cut off" : line.status().message();
    } else if (!parser.Take(absl::StripTrailingAsciiWhitespace(*line))) {
      damage = lines.ended() ? absl::StrCat("line ", lines.number(), " is damaged")
                             : "the file is cut off";
    }
  }
  Capture& capture = parser.capture();
  // An incomplete sample is dropped, since its missing responses would look unchanged.
  if (!damage.empty() && !capture.samples.empty()) capture.samples.pop_back();
  if (capture.samples.empty()) {
    return absl::DataLossError(absl::StrCat("cannot read ", lines.name(), ": ",
                                            damage.empty() ? "the file has no sample" : damage));
  }
  if (!damage.empty()) {
    capture.damage = absl::StrCat("only ", capture.samples.size(), " samples of ", lines.name(),
                                  " are complete: ", damage);
  }
  return std::move(capture);
}

}  // namespace accelstat::capture
