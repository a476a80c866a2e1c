// A report as headings, sentences and tables, which the terminal and HTML both show.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "exporter/report/report.h"

namespace accelstat {

struct Heading {
  std::string text;
  bool number = false;  // Its column is aligned to the right.
};

// In this order. Any part may be empty.
struct Section {
  std::string title;
  std::vector<Heading> columns;
  std::vector<std::vector<std::string>> rows;
  std::vector<std::string> sentences;
};

// What was sampled. The verdict is not among them.
std::vector<Section> RunSections(const Report& report);

// What the profile says. A table of more than `max_rows` ends in a count of the rest.
std::vector<Section> ProfileSections(const Report& report, size_t max_rows);

}  // namespace accelstat
