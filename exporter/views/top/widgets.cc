#include "exporter/views/top/widgets.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "exporter/views/units.h"
#include "ftxui/dom/node.hpp"
#include "ftxui/screen/screen.hpp"

namespace accelstat::top {
namespace {

// Glyphs, indexed by the filled eighths of a cell.
constexpr const char* kBarGlyphs[] = {"·", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
constexpr const char* kGraphGlyphs[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
constexpr const char* kAsciiBarGlyphs[] = {".", "|", "|", "|", "|", "|", "|", "|", "|"};
constexpr const char* kAsciiGraphGlyphs[] = {" ", "_", ".", ".", ":", ":", "*", "*", "#"};

// Uses the terminal's 16-colour palette, which suits its background.
ftxui::Color ColourOf(const Style& style, Hue hue) {
  using ftxui::Color;
  constexpr Color::Palette16 kColours[] = {Color::White, Color::Cyan, Color::Magenta, Color::Green,
                                           Color::Red,   Color::Blue, Color::Yellow,  Color::Red};
  if (!style.colour || hue == Hue::kPlain) return Color::Default;
  return kColours[static_cast<size_t>(hue)];
}

// Returns the number of eighths to fill. Any work at all fills at least one.
int Eighths(double ratio, int cells) {
  if (!(ratio >= kLeastLoad)) return 0;
  return std::max(static_cast<int>(std::lround(std::min(ratio, 1.0) * cells * 8)), 1);
}

class GraphNode final : public ftxui::Node {
 public:
  GraphNode(const Style& style, const History::Values* values, std::optional<double> top,
            int height, Hue hue)
      : glyphs_(style.charset == Charset::kUtf8 ? kGraphGlyphs : kAsciiGraphGlyphs),
        values_(values),
        top_(top),
        colour_(ColourOf(style, hue)) {
    requirement_.min_y = height;
    requirement_.flex_grow_x = requirement_.flex_shrink_x = 1;
  }

  void Render(ftxui::Screen& screen) override {
    if (values_ == nullptr) return;
    // A graph of several rows marks its top with a dotted line.
    for (int x = box_.x_min; box_.y_max > box_.y_min && x <= box_.x_max; x += 2) {
      screen.PixelAt(x, box_.y_min).character = glyphs_ == kGraphGlyphs ? "˙" : "'";
      screen.PixelAt(x, box_.y_min).dim = true;
    }
    const int count = static_cast<int>(
        std::min<std::ptrdiff_t>(box_.x_max - box_.x_min + 1, std::ssize(*values_)));
    const auto at = [&](int age) { return static_cast<double>(*(values_->end() - 1 - age)); };
    double top = top_.value_or(0);
    for (int age = 0; !top_ && age < count; ++age) top = std::fmax(top, at(age) * 1.5);
    for (int age = 0; age < count; ++age) {
      if (std::isnan(at(age))) continue;
      const int eighths = Eighths(at(age) / top, box_.y_max - box_.y_min + 1);
      for (int row = 0; row * 8 < std::max(eighths, 1); ++row) {
        ftxui::Pixel& pixel = screen.PixelAt(box_.x_max - age, box_.y_max - row);
        pixel.character = glyphs_[std::clamp(eighths - row * 8, 1, 8)];
        pixel.dim = eighths == 0;
        if (eighths > 0) pixel.foreground_color = colour_;
      }
    }
  }

 private:
  const char* const* glyphs_;
  const History::Values* values_;
  std::optional<double> top_;
  ftxui::Color colour_;
};

}  // namespace

Element Text(const Style& style, std::string_view text, Hue hue) {
  Element element = ftxui::text(ForTerminal(text, style.charset));
  if (hue == Hue::kAlarm) element = ftxui::bold(std::move(element));
  return hue == Hue::kPlain ? element : ftxui::color(ColourOf(style, hue), std::move(element));
}

Element Cell(const Style& style, std::string_view text, int width, Hue hue) {
  return Text(style, width < 0 ? AlignLeft(text, -width) : AlignRight(text, width), hue) |
         ftxui::size(ftxui::WIDTH, ftxui::EQUAL, std::abs(width));
}

Element Bar(const Style& style, std::optional<double> ratio, int width, Hue hue, double stacked) {
  if (!ratio) return Cell(style, "", width);
  const char* const* const glyphs = style.charset == Charset::kUtf8 ? kBarGlyphs : kAsciiBarGlyphs;
  const int first = Eighths(*ratio, width);
  const int all = std::max(Eighths(*ratio + stacked, width), first);
  std::string parts[3];
  for (int cell = 0; cell < width; ++cell) {
    const int filled = std::clamp(all - cell * 8, 0, 8);
    const bool mostly_first = 2 * (first - cell * 8) >= filled;
    parts[filled == 0 ? 2 : mostly_first ? 0 : 1] += glyphs[filled];
  }
  return ftxui::hbox({Text(style, parts[0], hue), Text(style, parts[1], Hue::kSystem),
                      ftxui::dim(Text(style, parts[2]))});
}

Element Graph(const Style& style, const History::Values* values, std::optional<double> top,
              int height, Hue hue) {
  return std::make_shared<GraphNode>(style, values, top, height, hue);
}

Element GaugeRow(const Style& style, const Gauge& gauge, int columns, int height) {
  const int bar = std::clamp(columns / 5, 4, 30);
  const Element line =
      ftxui::hbox({Cell(style, gauge.label, -15), Cell(style, gauge.figure, 13), Text(style, " "),
                   gauge.ratio ? Bar(style, gauge.ratio, bar, gauge.hue, gauge.stacked)
                               : ftxui::dim(Cell(style, gauge.note, -bar)),
                   Text(style, " ")});
  return ftxui::hbox({line, Graph(style, gauge.values, gauge.top, height, gauge.hue)});
}

Element HelpPanel(const Style& style, HelpRows rows) {
  rows.insert(rows.end(),
              {{"awake", "Time powered on: an upper bound on load, shown if load is unknown"},
               {style.charset == Charset::kUtf8 ? "≥" : ">",
                "A sum over processes that may leave out some work"},
               {"~  -  !", "~ estimate, - unknown (see doctor), ! throttled or unhealthy"},
               {"", "Press any key to go back."}});
  Elements lines = {Text(style, "")};
  for (const auto& [term, meaning] : rows) {
    lines.push_back(ftxui::hbox(
        {ftxui::bold(Cell(style, absl::StrCat(" ", term), -12)), Text(style, meaning)}));
  }
  return ftxui::vbox(std::move(lines));
}

Element TooSmall(const Style& style, int columns, int rows) {
  return columns < 50 || rows < 12 ? Text(style, "Enlarge to 50x12.") : nullptr;
}

std::string ToFrame(Elements parts, int columns, int rows) {
  ftxui::Screen screen(columns, rows);
  ftxui::Render(screen, ftxui::vbox(std::move(parts)));
  return screen.ToString();
}

int RowsOf(const Element& element) {
  element->ComputeRequirement();
  return element->requirement().min_y;
}

std::string JoinFitting(const std::vector<std::string>& phrases, int columns) {
  std::string line;
  for (const std::string& phrase : phrases) {
    std::string longer = absl::StrCat(line, line.empty() ? "" : "  ", phrase);
    if (static_cast<int>(Columns(longer)) <= columns) line = std::move(longer);
  }
  if (line.empty() && !phrases.empty()) return Shorten(phrases.front(), std::max(columns, 0));
  return line;
}

}  // namespace accelstat::top
