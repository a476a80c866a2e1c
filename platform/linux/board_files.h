// Helpers for the files of a board vendor's kernel, whose formats vary and are not documented.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "metrics/snapshot.h"
#include "platform/os/files.h"

namespace accelstat {

// Returns the start of `text` in quotes, with anything that could be a kernel address redacted.
std::string QuoteRedacted(std::string_view text);

// Returns the number that follows `label` and any spaces in `text`.
std::optional<uint64_t> NumberAfter(std::string_view text, std::string_view label);

// Returns the words of `text` as numbers, or an empty list if any word is not a number.
std::vector<uint64_t> ParseNumbers(std::string_view text);

// Reads and parses a file. If `parse` returns nothing, the error quotes the file.
template <typename Value>
absl::StatusOr<Value> ReadBoardFile(Os& os, const std::string& path,
                                    std::optional<Value> (*parse)(std::string_view),
                                    size_t limit = kSmallFileBytes) {
  const absl::StatusOr<std::string> text = ReadFile(os, path, limit);
  if (!text.ok()) return text.status();
  if (std::optional<Value> value = parse(*text)) return *std::move(value);
  return ParseError(path, QuoteRedacted(*text));
}

// One of several files that may give the same number.
struct NumberFile {
  std::string path;
  std::optional<double> (*parse)(std::string_view) = nullptr;
};

// Adds the sources of one device to a list, with the advice that suits a board or a phone.
struct BoardSources {
  void Add(std::string name, const absl::Status& status, std::string_view gives = "",
           std::string_view if_absent = "") const;

  std::vector<Source>& list;
  std::string bus_id;
};

}  // namespace accelstat
