// Lays out a report as headings, sentences and tables, for the text and HTML formats.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "exporter/report/report.h"

namespace accelstat {

struct Heading {
  std::string text;
  bool number = false;  // Numeric columns are right-aligned.
};

// The parts are shown in this order. Any part may be empty.
struct Section {
  std::string title;
  std::vector<Heading> columns;
  std::vector<std::vector<std::string>> rows;
  std::vector<std::string> sentences;
};

// Returns the sections on the sampled data, without the verdict.
std::vector<Section> RunSections(const Report& report);

// Returns the sections on the profile. A table longer than `max_rows` ends in a count of the rest.
std::vector<Section> ProfileSections(const Report& report, size_t max_rows);

}  // namespace accelstat
