// Standard output and standard error.
#pragma once

#include <unistd.h>

#include <string_view>

#include "absl/status/status.h"
#include "exporter/views/layout.h"

namespace accelstat {

// Writes to standard output and flushes, so that a pipe's reader gets each sample immediately.
absl::Status Print(std::string_view text);

// Prints `message` on standard error as one line, with control characters escaped.
void PrintMessage(std::string_view message);

// Writes `text`, which must be clean (see util/text.h), to standard error.
void PrintToStderr(std::string_view text);

// Returns UTF-8, unless `stream` is a terminal whose locale has another encoding.
Charset OutputCharset(int stream = STDOUT_FILENO);

}  // namespace accelstat
