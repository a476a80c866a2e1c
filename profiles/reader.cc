#include "profiles/reader.h"

#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "profiles/fields.h"
#include "profiles/json_records.h"
#include "profiles/lines.h"
#include "profiles/node_table.h"
#include "profiles/onnxruntime.h"
#include "profiles/openvino.h"

namespace accelstat::profiles {
namespace {

// Feeds the text to every parser, and returns the result of the first that finds a profile.
class FormatDetector {
 public:
  explicit FormatDetector(const ReadOptions& options) : openvino_(options.device) {}

  absl::Status Read(const Line& line) {
    json_.Read(line);
    // Only ONNX Runtime profiles are large, so skip the other parsers once one is recognized.
    if (onnxruntime_.has_nodes()) return onnxruntime_.status();
    is_blank_ = is_blank_ && absl::StripAsciiWhitespace(line.text).empty();
    if (!line.is_complete()) {
      if (line.is_start) ++long_lines_;
    } else if (const std::string_view message = LogMessage(line.text); !message.empty()) {
      for (LineFormat* format : formats_)
        format->ReadLine(message, line.end == Line::End::kEndOfText);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Profile> Finish() {
    const JsonRecords::Damage damage = json_.Finish();
    absl::StatusOr<Profile> best = onnxruntime_.Finish(damage);
    if (best.ok()) return best;
    if (is_blank_) {
      return absl::InvalidArgumentError(
          "the file is empty. ONNX Runtime leaves such a file if the process dies before profiling "
          "ends: call end_profiling(), or let the process exit normally");
    }
    openvino_.SetDamage(damage);
    for (LineFormat* format : formats_) {
      absl::StatusOr<Profile> profile = format->Finish();
      const bool is_json = format == &openvino_ && openvino_.is_json();  // May be one long line.
      if (profile.ok() && !is_json) profile->skipped += long_lines_;
      if (profile.ok() || absl::IsResourceExhausted(profile.status())) return profile;
      if (absl::IsNotFound(best.status())) best = std::move(profile);
    }
    if (!absl::IsNotFound(best.status())) return best;
    return absl::NotFoundError(
        "the file is not a profile of ONNX Runtime, TFLite, LiteRT, OpenVINO or MediaTek's Neuron "
        "runtime, nor a Core ML compute plan");
  }

 private:
  OnnxRuntimeEvents onnxruntime_;
  OpenVinoReport openvino_;
  const std::unique_ptr<LineFormat> tflite_ = MakeTfliteParser();
  const std::unique_ptr<LineFormat> coreml_ = MakeCoreMlParser();
  const std::unique_ptr<LineFormat> neuron_ = MakeNeuronParser();
  // TFLite precedes Core ML and Neuron, whose less detailed tables can appear in a TFLite log.
  const std::array<LineFormat*, 4> formats_ = {&openvino_, tflite_.get(), coreml_.get(),
                                               neuron_.get()};
  JsonRecords json_{{.record =
                         [this](simdjson::dom::object record) {
                           return onnxruntime_.Read(record) || openvino_.Read(record);
                         },
                     .list = [this] { openvino_.StartTable(); }}};
  bool is_blank_ = true;
  uint64_t long_lines_ = 0;
};

std::string SkippedNote(const Profile& profile) {
  const bool one = profile.skipped == 1;
  const bool events = profile.format == "onnxruntime";
  return absl::StrCat(
      profile.skipped, events ? " event" : " line", one ? "" : "s", " could not be read, and ",
      one ? "is" : "are", " left out.",
      events ? " The file may be cut off, or a node's name may hold a quote or a backslash, which "
               "ONNX Runtime does not escape."
             : "");
}

}  // namespace

absl::StatusOr<Profile> ReadProfile(const TextSource& source, const ReadOptions& options) {
  FormatDetector reader(options);
  absl::Status status = ForEachLine(source, [&](const Line& line) { return reader.Read(line); });
  if (!status.ok()) return status;
  absl::StatusOr<Profile> profile = reader.Finish();
  if (!profile.ok()) return profile;
  SumNodes(*profile);
  if (profile->skipped > 0) profile->notes.insert(profile->notes.begin(), SkippedNote(*profile));
  return profile;
}

}  // namespace accelstat::profiles
