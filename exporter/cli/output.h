// Standard output and standard error.
#pragma once

#include <unistd.h>

#include <string_view>

#include "absl/status/status.h"
#include "exporter/views/layout.h"

namespace accelstat {

// Writes and flushes, so that a reader of a pipe gets each sample at once.
absl::Status Print(std::string_view text);

// One line on standard error, whatever `message` holds.
void Say(std::string_view message);

// Text that is clean already, on standard error.
void PrintOnErrors(std::string_view text);

// UTF-8, unless `stream` is a terminal whose locale has another encoding.
Charset OutputCharset(int stream = STDOUT_FILENO);

}  // namespace accelstat
