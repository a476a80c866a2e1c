// What the tests of profiles share.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "profiles/reader.h"

namespace accelstat::profiles {

absl::StatusOr<Profile> ReadInPieces(std::string_view text, size_t piece_bytes = 4096,
                                     const ReadOptions& options = {});

// Fails the test if `text` is refused.
Profile ReadGood(std::string_view text, const ReadOptions& options = {});

// The message with which `text` is refused.
std::string Refusal(std::string_view text);

// The first of that name, or for a sum of that type or device. Fails the test if there is none.
Entry EntryOf(const std::vector<Entry>& entries, std::string_view key);

// Everything in the result, to compare two.
std::string Describe(const absl::StatusOr<Profile>& profile);

std::string NotesOf(const Profile& profile);

// Checks that neither the size of the pieces nor the line ending changes the result, and that the
// result keeps the promises of profile.h when `text` is cut off or damaged at every `step`th byte.
void ExpectSturdy(const std::string& text, size_t step = 1);

}  // namespace accelstat::profiles

#define EXPECT_MICROSECONDS(seconds, microseconds) \
  EXPECT_NEAR(std::optional<double>(seconds).value_or(-1) * 1e6, microseconds, 1e-3)
