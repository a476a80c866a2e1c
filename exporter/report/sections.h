// Lays out a report as headings, sentences and tables, for the text and HTML formats.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "exporter/report/report.h"
#include "exporter/views/layout.h"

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

// Returns the part of RunSections() that is about phases.
std::vector<Section> PhaseSections(const Report& report);

// Returns the sections on the profile. A table longer than `max_rows` ends in a count of the rest.
std::vector<Section> ProfileSections(const Report& report, size_t max_rows);

// These lay out a verdict and sections. In HTML, the timelines of a report's `json` come between
// `first` and `last`.
std::string SectionsAsText(std::string_view verdict, const std::vector<Section>& sections,
                           Charset charset);
std::string SectionsAsHtml(std::string_view verdict, const std::vector<Section>& first,
                           const std::vector<Section>& last, std::string_view json);

}  // namespace accelstat
