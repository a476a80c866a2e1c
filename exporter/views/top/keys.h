// What each key does.
#pragma once

#include <span>
#include <string_view>
#include <utility>

#include "exporter/views/top/view.h"
#include "ftxui/component/event.hpp"

namespace accelstat::top {

enum class Request { kNone, kQuit, kStep };

// Changes the view, and returns what else the key asks for.
Request Press(const ftxui::Event& key, View& view);

// The keys, each with what it does.
std::span<const std::pair<std::string_view, std::string_view>> KeyHelp();

}  // namespace accelstat::top
