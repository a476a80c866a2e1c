#include "profiles/reasons.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "profiles/fields.h"
#include "util/parse.h"

namespace accelstat::profiles {
namespace {

constexpr size_t kMaxReasons = 10'000;
constexpr size_t kMaxReasonBytes = 400;

std::string_view WordBefore(std::string_view line, std::string_view mark) {
  line = line.substr(0, line.find(mark));
  return line.substr(line.find_last_of(" ]") + 1);
}

}  // namespace

void ReasonLog::ReadLine(std::string_view line) {
  ReadOnnxRuntime(line);
  ReadTflite(line);
  ReadOthers(line);
}

void ReasonLog::AddTo(Profile& profile) const {
  profile.reasons.insert(profile.reasons.end(), reasons_.begin(), reasons_.end());
  if (!note_.empty()) profile.notes.push_back(note_);
}

void ReasonLog::ReadOnnxRuntime(std::string_view line) {
  constexpr std::string_view kFormat = "onnxruntime";
  const std::string_view type = Between(line, " for Op type: ", " node name:");
  if (!type.empty()) {
    // From a provider's GetCapability().
    const std::string_view node =
        absl::StripAsciiWhitespace(After(line, " node name:").value_or(""));
    if (absl::StrContains(line, " kernel not found in registries")) {
      Add(kFormat, type, node,
          absl::StrCat(WordBefore(line, " kernel not found"), " has no kernel for it"));
    } else if (absl::StrContains(line, "Fallback to CPU execution provider")) {
      Add(kFormat, type, node, "the kernel does not support this node");
    }
  } else if (const auto forced = After(line, "Force fallback to CPU execution for node: ")) {
    // From fallback_cpu_capability.cc. A nameless node cannot be told from the others.
    const std::string_view node = forced->substr(0, forced->find(" because the CPU"));
    if (!node.empty()) Add(kFormat, "", node, "the runtime deems the CPU faster");
  } else if (absl::StrContains(line, "] supported: [0]")) {
    // From the providers that compile partitions, such as Core ML's.
    if (const std::string_view refused = Between(line, "Operator type: [", "]"); !refused.empty()) {
      Add(kFormat, refused, Between(line, " name: [", "] supported"),
          "the provider does not support it");
    }
  } else if (const std::string_view missing =
                 Between(line, "Specified provider '", "' is not in available");
             missing.ends_with("ExecutionProvider")) {
    Add(kFormat, "", "", absl::StrCat(missing, " is not in this build of ONNX Runtime"));
  } else if (const std::string_view failed = Between(line, "Failed to create ", ".");
             failed.ends_with("ExecutionProvider")) {
    const std::string_view rest = After(line, absl::StrCat(failed, ".")).value_or("");
    Add(kFormat, "", "",
        absl::StrCat(failed, " could not be created.", rest.substr(0, rest.find(" Please "))));
  } else if (const std::string_view retried = Between(line, "Falling back to [", "] and retrying.");
             !retried.empty()) {
    Add(kFormat, "", "",
        absl::StrCat("a provider failed, so ONNX Runtime started again with ", retried));
  }
}

// The GPU delegate lists `TYPE: cause` lines, and ends with how many operations run where.
void ReasonLog::ReadTflite(std::string_view line) {
  if (const std::string_view delegate =
          Between(line, " operations are not supported by ", " delegate:");
      !delegate.empty()) {
    refusing_delegate_ = delegate;
    return;
  }
  if (refusing_delegate_.empty()) return;
  const size_t colon = line.find(':');
  const std::string_view name = line.substr(0, colon);
  const std::string_view type = absl::StripPrefix(name, "CUSTOM ");
  const bool is_builtin =
      name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string_view::npos;
  if (absl::StrContains(line, " operations will run on ") || line.starts_with("=====")) {
    refusing_delegate_.clear();
  } else if (colon != std::string_view::npos && !type.empty() && (is_builtin || type != name) &&
             type != "ERROR" && type != "WARNING" && type != "VERBOSE") {
    const std::string_view cause =
        absl::StripSuffix(absl::StripAsciiWhitespace(line.substr(colon + 1)), ".");
    Add("tflite", type, "",
        absl::StrCat(refusing_delegate_, " delegate: ", cause.empty() ? "not supported" : cause));
  }
}

void ReasonLog::ReadOthers(std::string_view line) {
  // From PyTorch's MPSFallback.mm and XPUFallback.template. The latter never closes the quote.
  const std::string_view warning = Between(line, "The operator '", " back to run on the CPU");
  if (const std::string_view backend = Between(warning, "on the ", " backend "); !backend.empty()) {
    // The profiler leaves out the overload, which follows the dot.
    const std::string_view name = warning.substr(0, warning.find("on the "));
    Add("pytorch", name.substr(0, name.find_first_of(".' ")), "",
        absl::StrCat("the ", backend, " backend does not support it"));
  } else if (absl::StrContains(line, "Aten Op fallback from XPU to CPU")) {
    Add("pytorch", "", "", "an operator fell back from the XPU to the CPU");
  } else if (absl::StrContains(line, "warning: no usable GPU found")) {
    Add("llama.cpp", "", "", "llama.cpp found no usable GPU");
  } else if (absl::StrContains(line, R"(msg="inference compute")") &&
             absl::StrContains(line, " library=cpu ")) {
    Add("llama.cpp", "", "", "Ollama found no usable GPU");
  } else if (const auto chip = After(line, "Metal device set to: ")) {
    if (format_.empty()) format_ = "tensorflow";
    note_ = absl::StrCat("TensorFlow-Metal chose the GPU of the ", chip->substr(0, kMaxReasonBytes),
                         ".");
  }
}

void ReasonLog::Add(std::string_view format, std::string_view type, std::string_view node,
                    std::string_view text) {
  format_ = format;
  if (reasons_.size() >= kMaxReasons) return;
  const auto bounded = [](std::string_view part) {
    return std::string(part.substr(0, kMaxReasonBytes));
  };
  reasons_.insert({bounded(type), bounded(node), bounded(text)});
}

}  // namespace accelstat::profiles
