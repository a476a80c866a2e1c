// Helpers for the profile tests.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "profiles/reader.h"

namespace accelstat::profiles {

absl::StatusOr<Profile> ReadInChunks(std::string_view text, size_t chunk_bytes = 4096,
                                     const ReadOptions& options = {});

// Parses `text`, and fails the test if it is rejected.
Profile ReadValid(std::string_view text, const ReadOptions& options = {});

// Returns the error message for `text`.
std::string ErrorOf(std::string_view text);

// Returns the first entry with this name, or the sum with this type or device. Fails if absent.
Entry EntryOf(const std::vector<Entry>& entries, std::string_view key);
Entry EntryOf(const std::vector<Entry>& entries, std::string_view key, Place place);

// Returns the whole result as text, for comparisons.
std::string Describe(const absl::StatusOr<Profile>& profile);

std::string NotesOf(const Profile& profile);
std::string ReasonsOf(const Profile& profile);  // A line `TYPE|NODE|TEXT` for each.
std::string AdviceOf(const Profile& profile);
std::string ModelNodesOf(const Profile& profile);  // Those on the CPU, as `8 of 231` or `8 of -`.

// Checks that chunk size and line endings do not change the result, and that the result keeps the
// invariants of profile.h when `text` is truncated or damaged at every `step`th byte.
void ExpectRobust(const std::string& text, size_t step = 1);

}  // namespace accelstat::profiles

#define EXPECT_MICROSECONDS(seconds, microseconds) \
  EXPECT_NEAR(std::optional<double>(seconds).value_or(-1) * 1e6, microseconds, 1e-3)
