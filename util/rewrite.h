// Replaces parts of a text in place.
#pragma once

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"

namespace accelstat {

using Rewrite = absl::FunctionRef<std::string(std::string_view)>;

// Replaces what follows each `lead`, up to the first of `ends`.
void ReplaceAfter(std::string& text, std::string_view lead, std::string_view ends,
                  std::string_view by);

// Replaces `word` wherever it has no letter or digit on either side.
void ReplaceWord(std::string& text, const std::string& word, std::string_view by);

// Rewrites each run of letters and digits.
void RewriteWords(std::string& text, Rewrite rewrite);

// Rewrites each non-empty string value of the JSON fields called `name`. Escapes are not decoded.
void RewriteJsonField(std::string& text, std::string_view name, Rewrite rewrite);

}  // namespace accelstat
