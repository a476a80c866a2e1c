// The widgets that the panels are built from.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "exporter/views/top/view.h"
#include "ftxui/dom/elements.hpp"

namespace accelstat::top {

using ftxui::Element;
using ftxui::Elements;

enum class Hue { kPlain, kLoad, kAwake, kUser, kSystem, kMemory, kPower, kAlarm };

Element Text(const Style& style, std::string_view text, Hue hue = Hue::kPlain);

// Returns text of exactly this width. A negative `width` aligns left.
Element Cell(const Style& style, std::string_view text, int width, Hue hue = Hue::kPlain);

// Returns a bar, blank if `ratio` is unknown. `stacked` is a second segment, for system time.
Element Bar(const Style& style, std::optional<double> ratio, int width, Hue hue,
            double stacked = 0);

// Returns a graph that fills the remaining width with a column per value, the newest on the right.
// The scale is `top`, or else 1.5 times the highest visible value.
Element Graph(const Style& style, const History::Values* values, std::optional<double> top,
              int height, Hue hue);

// A label, a figure, a bar and a graph, in the columns that all panels share.
struct Gauge {
  std::string label;
  std::string figure;
  std::optional<double> ratio;
  double stacked = 0;
  const History::Values* values = nullptr;
  std::optional<double> top = 1;
  Hue hue = Hue::kLoad;
  std::string note;  // Shown instead of the bar if `ratio` is unknown.
};
Element GaugeRow(const Style& style, const Gauge& gauge, int columns, int height = 1);

// Returns a help screen: the rows, which are keys or terms with their meanings, and the marks.
using HelpRows = std::vector<std::pair<std::string_view, std::string_view>>;
Element HelpPanel(const Style& style, HelpRows rows);

// Returns a request for a larger terminal, or null if this one is large enough.
Element TooSmall(const Style& style, int columns, int rows);

// Stacks `parts` on a screen, and returns its lines, separated by CR LF.
std::string ToFrame(Elements parts, int columns, int rows);

// Returns the number of rows that `element` needs.
int RowsOf(const Element& element);

// Joins the phrases into one line, leaving out those that do not fit.
std::string JoinFitting(const std::vector<std::string>& phrases, int columns);

}  // namespace accelstat::top
