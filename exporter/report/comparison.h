// The result of `diff`, and its formats. docs/formats.md describes the JSON and the CSV.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "exporter/report/report.h"
#include "exporter/views/layout.h"

namespace accelstat {

// One side of a compared figure. It is a number or a word.
struct ComparedValue {
  std::optional<double> value;
  std::string text;
  bool estimate = false;
  std::optional<double> spread;  // How far an estimate may be off, either way.
  std::optional<double> unseen;  // Set for a lower bound: the most by which it can be too low.
};

struct ComparedFigure {
  std::string figure;  // Such as wall or energy.
  std::string label;   // The figure's name for people, with its phase and device.
  std::string phase;
  std::string device;
  std::string unit;  // seconds, bytes, joules, ratio, count, or empty for a word.
  std::optional<ComparedValue> before;
  std::optional<ComparedValue> after;
  // The change as a share of `before`. Unknown if it is within the two sides' uncertainty.
  std::optional<double> change;
  bool within_spread = false;
};

// The nodes of one operator type in one profile.
struct OperatorUse {
  std::map<std::string, uint64_t> nodes;  // By device.
  std::optional<double> seconds;          // Per run. Unknown unless both profiles have such times.
};

struct ComparedOperator {
  std::string type;
  std::string status;  // moved, removed, added or kept.
  std::optional<OperatorUse> before;
  std::optional<OperatorUse> after;
};

struct ComparedFile {
  std::string file;
  std::string verdict;
  std::string machine;
};

struct Comparison {
  std::string verdict;
  std::vector<std::string> warnings;
  ComparedFile before;
  ComparedFile after;
  std::vector<ComparedFigure> figures;
  std::vector<ComparedOperator> operators;  // Those that moved, came or went are first.
};

inline constexpr char kDiffVersionField[] = "diff_version";

std::string ToJson(const Comparison& comparison);
std::string ToCsv(const Comparison& comparison);
std::string ToPlainText(const Comparison& comparison, Charset charset);
std::string ToHtml(const Comparison& comparison);

// These return a value with its unit and marks, and a figure's change, such as -35%.
std::string FormatValue(const std::optional<ComparedValue>& value, std::string_view unit);
std::string FormatChange(const ComparedFigure& figure);

// Returns the devices of an operator with their numbers of nodes, such as `CPU 1, CUDA 4`.
std::string FormatPlacement(const std::optional<OperatorUse>& use);

}  // namespace accelstat
