#include "platform/capture/capture.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "platform/os/files.h"

namespace accelstat::capture {

bool IsTakenOnce(std::string_view question) {
  const std::string_view verb = question.substr(0, question.find(' '));
  return verb == "drain" || verb == "output" || verb == "errors" || verb == "ending";
}

const Answer* Capture::Find(const std::string& question, size_t sample) const {
  for (size_t index = sample + 1; index-- > 0;) {
    const auto found = samples[index].answers.find(question);
    if (found != samples[index].answers.end()) return &found->second;
    if (IsTakenOnce(question)) break;
  }
  return nullptr;
}

std::string ReadQuestion(const std::string& path, size_t offset) {
  return absl::StrCat("read ", path, offset > 0 ? absl::StrCat(" from ", offset) : "");
}

std::string LibraryQueryKey(const LibraryQuery& question) {
  // Release 0.1.0 knew only one library, so the format does not name that one.
  const std::string_view library = question.topic.library->name;
  return absl::StrCat("ask ", library == "mac" ? "" : absl::StrCat(library, ":"),
                      question.topic.name, "/", question.subject, question.keys.empty() ? "" : "?",
                      absl::StrJoin(question.keys, ","));
}

std::string PerfSubject(uint32_t type, int cpu, const std::vector<uint64_t>& configs) {
  return absl::StrCat("type ", type, " cpu ", cpu, " configs ", absl::StrJoin(configs, ","));
}

std::string IoctlQuestion(const std::string& path, uint32_t request, size_t result_bytes) {
  return absl::StrCat("ioctl ", path, " request 0x", absl::Hex(request), " bytes ", result_bytes);
}

std::string RunName(const std::string& program, std::map<std::string, int>& starts) {
  const std::string name(BaseName(program));
  return absl::StrCat(name, " ", ++starts[name]);
}

}  // namespace accelstat::capture
