// Standard output and standard error.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "exporter/terminal/layout.h"

namespace accelstat {

// Writes and flushes, so that a reader of a pipe gets each sample at once.
absl::Status Print(std::string_view text);

// One line on standard error, whatever `message` holds.
void Say(std::string_view message);

// UTF-8, unless standard output is a terminal whose locale has another encoding.
Charset OutputCharset();

}  // namespace accelstat
