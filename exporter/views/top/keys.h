// Decodes keyboard input, and applies each key to the view.
#pragma once

#include <string_view>
#include <vector>

#include "exporter/views/top/overview_screen.h"
#include "exporter/views/top/view.h"
#include "exporter/views/top/widgets.h"

namespace accelstat::top {

enum class Request { kNone, kQuit, kStep, kStepBack, kSeek, kOpen, kBack };

// Splits a terminal's input into keys. Each is a UTF-8 character or an escape sequence.
std::vector<std::string_view> SplitKeys(std::string_view input);

// Applies one key from SplitKeys to the view, and returns what the caller must do in addition.
Request Press(std::string_view bytes, View& view);
Request Press(std::string_view bytes, OverviewView& view);

// Returns the rows of the help screen: the keys, and what they do.
HelpRows KeyHelp(const View& view);

}  // namespace accelstat::top
