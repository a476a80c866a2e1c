// Decodes keyboard input, and applies each key to the view.
#pragma once

#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "exporter/views/top/view.h"

namespace accelstat::top {

enum class Request { kNone, kQuit, kStep };

// Splits a terminal's input into keys. Each is a UTF-8 character or an escape sequence.
std::vector<std::string_view> SplitKeys(std::string_view input);

// Applies one key from SplitKeys to the view, and returns what the caller must do in addition.
Request Press(std::string_view bytes, View& view);

// Returns the rows of the help screen: the keys, and what they do.
std::span<const std::pair<std::string_view, std::string_view>> KeyHelp();

}  // namespace accelstat::top
