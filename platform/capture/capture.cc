#include "platform/capture/capture.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "platform/os/files.h"

namespace accelstat::capture {

bool IsPipeData(std::string_view request) {
  const std::string_view verb = request.substr(0, request.find(' '));
  return verb == "drain" || verb == "output" || verb == "errors" || verb == "ending";
}

const Response* Capture::Find(const std::string& request, size_t sample) const {
  for (size_t index = sample + 1; index-- > 0;) {
    const auto found = samples[index].responses.find(request);
    if (found != samples[index].responses.end()) return &found->second;
    if (IsPipeData(request)) break;
  }
  return nullptr;
}

std::string ReadRequest(const std::string& path, size_t offset) {
  return absl::StrCat("read ", path, offset > 0 ? absl::StrCat(" from ", offset) : "");
}

std::string LibraryRequest(const LibraryQuery& request) {
  // Version 1 of the format leaves out the name of macOS's library.
  const std::string_view library = request.topic.library->name;
  return absl::StrCat("ask ", library == "mac" ? "" : absl::StrCat(library, ":"),
                      request.topic.name, "/", request.subject, request.keys.empty() ? "" : "?",
                      absl::StrJoin(request.keys, ","));
}

std::string PerfSubject(uint32_t type, int cpu, const std::vector<uint64_t>& configs) {
  return absl::StrCat("type ", type, " cpu ", cpu, " configs ", absl::StrJoin(configs, ","));
}

std::string IoctlRequest(const std::string& path, uint32_t request, size_t result_bytes) {
  return absl::StrCat("ioctl ", path, " request 0x", absl::Hex(request), " bytes ", result_bytes);
}

std::string RunName(const std::string& program, std::map<std::string, int>& starts) {
  const std::string name(BaseName(program));
  return absl::StrCat(name, " ", ++starts[name]);
}

}  // namespace accelstat::capture
