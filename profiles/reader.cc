#include "profiles/reader.h"

#include <array>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "profiles/advice.h"
#include "profiles/fields.h"
#include "profiles/json_records.h"
#include "profiles/lines.h"
#include "profiles/node_table.h"
#include "profiles/onnxruntime.h"
#include "profiles/openvino.h"
#include "profiles/pytorch_trace.h"
#include "profiles/reasons.h"
#include "profiles/trace_event.h"

namespace accelstat::profiles {
namespace {

// Feeds the text to every parser, and returns the result of the first that finds a profile.
class FormatDetector {
 public:
  explicit FormatDetector(const ReadOptions& options) : options_(options) {}

  void Read(Line line) {
    // Only traces are large, so skip the other parsers, and needless searches, once one is
    // recognized.
    const bool is_trace = onnxruntime_.has_nodes() || torch_.has_calls();
    // Text that was copied from a web page has non-breaking spaces.
    std::string plain;
    if ((!is_trace || is_from_web_) && absl::StrContains(line.text, "\u00a0")) {
      is_from_web_ = true;
      line.text = plain = absl::StrReplaceAll(line.text, {{"\u00a0", " "}});
    }
    json_.Read(line);
    if (is_trace) return;
    is_blank_ = is_blank_ && absl::StripAsciiWhitespace(line.text).empty();
    if (!line.is_complete()) {
      if (line.is_start) ++long_lines_;
      return;
    }
    const std::string colourless = WithoutColours(line.text);
    if (const std::string_view message = LogMessage(colourless); !message.empty()) {
      for (LineFormat* format : formats_)
        format->ReadLine(message, line.end == Line::End::kEndOfText);
      reasons_.ReadLine(message);
    }
  }

  absl::StatusOr<Profile> Finish() {
    const JsonRecords::Damage damage = json_.Finish();
    if (absl::Status status = onnxruntime_.status(); !status.ok()) return status;
    if (absl::Status status = torch_.status(); !status.ok()) return status;
    if (is_blank_) return absl::InvalidArgumentError(kEmptyFile);
    absl::StatusOr<Profile> best =
        torch_.has_calls() ? torch_.Finish(damage, options_.device) : onnxruntime_.Finish(damage);
    if (best.ok()) return best;
    openvino_.SetDamage(damage);
    for (LineFormat* format : formats_) {
      absl::StatusOr<Profile> profile = format->Finish();
      if (profile.ok()) {
        const bool is_json = format == &openvino_ && openvino_.is_json();  // May be one long line.
        if (!is_json) profile->skipped += long_lines_;
        reasons_.AddTo(*profile);
      }
      if (profile.ok() || absl::IsResourceExhausted(profile.status())) return profile;
      if (best.status().message().empty()) best = std::move(profile);
    }
    if (reasons_.format().empty()) return best;
    Profile profile{.format = std::string(reasons_.format()), .unit = Unit::kNodes};
    reasons_.AddTo(profile);
    if (const std::string_view cause = best.status().message(); !cause.empty()) {
      profile.notes.push_back(absl::StrCat("No operators were read: ", cause, "."));
    }
    return profile;
  }

 private:
  bool ReadRecord(simdjson::dom::object record) {
    const TraceEvent event = ParseTraceEvent(record);
    return torch_.Read(event, record) || onnxruntime_.Read(event) ||
           (event.category.empty() && openvino_.Read(record));
  }

  const ReadOptions& options_;
  OnnxRuntimeEvents onnxruntime_;
  TorchTrace torch_;
  OpenVinoReport openvino_{options_.device};
  ReasonLog reasons_;
  const std::unique_ptr<LineFormat> tflite_ = MakeTfliteParser();
  const std::unique_ptr<LineFormat> torch_table_ = MakeTorchTableParser(options_);
  const std::unique_ptr<LineFormat> coreml_ = MakeCoreMlParser();
  const std::unique_ptr<LineFormat> neuron_ = MakeNeuronParser();
  const std::unique_ptr<LineFormat> onnxruntime_log_ = MakeOnnxRuntimeLogParser();
  const std::unique_ptr<LineFormat> llama_ = MakeLlamaParser();
  const std::unique_ptr<LineFormat> rknn_ = MakeRknnParser();
  // A log may hold several formats, so the more detailed ones come first.
  const std::array<LineFormat*, 8> formats_ = {
      &openvino_,  tflite_.get(), torch_table_.get(),     coreml_.get(),
      rknn_.get(), neuron_.get(), onnxruntime_log_.get(), llama_.get()};
  JsonRecords json_{{.record = [this](simdjson::dom::object record) { return ReadRecord(record); },
                     .list = [this] { openvino_.StartTable(); }}};
  bool is_blank_ = true;
  bool is_from_web_ = false;
  uint64_t long_lines_ = 0;
};

std::string SkippedNote(const Profile& profile) {
  const bool one = profile.skipped == 1;
  const bool events = profile.format == "onnxruntime" && profile.unit == Unit::kSeconds;
  return absl::StrCat(
      profile.skipped,
      events                        ? " event"
      : profile.format == "pytorch" ? " record"
                                    : " line",
      one ? "" : "s", " could not be read, and ", one ? "is" : "are", " left out.",
      events ? " The file may be cut off, or a node's name may hold a quote or a backslash, which "
               "ONNX Runtime does not escape."
             : "");
}

}  // namespace

absl::StatusOr<Profile> ReadProfile(const TextSource& source, const ReadOptions& options) {
  FormatDetector reader(options);
  absl::Status status = ForEachLine(source, [&](const Line& line) { reader.Read(line); });
  if (!status.ok()) return status;
  absl::StatusOr<Profile> profile = reader.Finish();
  if (!profile.ok()) return profile;
  SumNodes(*profile);
  profile->advice = AdviceFor(*profile);
  if (profile->skipped > 0) profile->notes.insert(profile->notes.begin(), SkippedNote(*profile));
  return profile;
}

}  // namespace accelstat::profiles
