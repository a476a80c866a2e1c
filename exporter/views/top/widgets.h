// The pieces that the panels are made of.
#pragma once

#include <optional>
#include <string_view>

#include "exporter/views/top/view.h"
#include "ftxui/dom/elements.hpp"

namespace accelstat::top {

using ftxui::Element;
using ftxui::Elements;

enum class Hue { kPlain, kLoad, kAwake, kUser, kSystem, kMemory, kPower, kAlarm };

Element Text(const Style& style, std::string_view text, Hue hue = Hue::kPlain);

// Exactly so wide, and aligned to the left if `width` is negative.
Element Cell(const Style& style, std::string_view text, int width, Hue hue = Hue::kPlain);

// `then` is a second share, drawn after the first as system time is. Blank if `ratio` is unknown.
Element Bar(const Style& style, std::optional<double> ratio, int width, Hue hue, double then = 0);

// A column for each value, the newest on the right, scaled to `top` or else to half above the
// highest that shows. It takes the width that is left.
Element Graph(const Style& style, const History::Values* values, std::optional<double> top,
              int height, Hue hue);

// A label, a figure, a bar and a graph, in the columns that all panels share.
struct Gauge {
  std::string label;
  std::string figure;
  std::optional<double> ratio;
  double then = 0;
  const History::Values* values = nullptr;
  std::optional<double> top = 1;
  Hue hue = Hue::kLoad;
  std::string note;  // In place of a bar that there is no ratio for.
};
Element GaugeRow(const Style& style, const Gauge& gauge, int columns, int height = 1);

// Phrases on one line, without those that do not fit.
std::string Fitting(const std::vector<std::string>& phrases, int columns);

}  // namespace accelstat::top
