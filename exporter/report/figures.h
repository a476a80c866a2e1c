// Puts the figures of a report into words, with the marks that say how far to trust them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "exporter/report/report.h"

namespace accelstat {

using NumberFormat = std::string (*)(double);

std::string ByteSize(double bytes);
std::string Joules(double joules);
// Also uses mJ and µJ, for the energy of one inference.
std::string SmallJoules(double joules);

// Marks an estimate with `~` and its spread, and the command's own figure with `own_mark`.
std::string FormatFigure(const std::optional<Figure>& figure, NumberFormat format,
                         std::string_view own_mark = "");

std::string AnswerInWords(Answer answer);

// Returns the model and OS, and each kind of device with its driver, or "" if none is known.
std::string DescribeMachine(const Report& report);

}  // namespace accelstat
