#include "exporter/cli/output.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "util/text.h"

namespace accelstat {

absl::Status Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) {
    return absl::OkStatus();
  }
  return absl::UnavailableError("cannot write the output: " +
                                std::generic_category().message(errno));
}

// A failed write is ignored, because there is nowhere left to report it.
void PrintToStderr(std::string_view text) {
  (void)std::fwrite(text.data(), 1, text.size(), stderr);
}

void PrintMessage(std::string_view message) {
  PrintToStderr(absl::StrCat("accelstat: ", CleanText(message), "\n"));
}

Charset OutputCharset(int stream) {
  if (isatty(stream) == 0) return Charset::kUtf8;
  for (const char* variable : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const char* const value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
    if (value == nullptr || *value == '\0') continue;
    const bool utf8 =
        absl::StrContainsIgnoreCase(value, "utf-8") || absl::StrContainsIgnoreCase(value, "utf8");
    return utf8 ? Charset::kUtf8 : Charset::kAscii;
  }
  return Charset::kAscii;
}

}  // namespace accelstat
