#include "util/rewrite.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace accelstat {
namespace {

bool IsWordPart(char c) { return absl::ascii_isalnum(c); }

}  // namespace

void ReplaceAfter(std::string& text, std::string_view lead, std::string_view ends,
                  std::string_view by) {
  for (size_t at = 0; (at = text.find(lead, at)) != std::string::npos; at += by.size()) {
    at += lead.size();
    text.replace(at, text.find_first_of(ends, at) - at, by);
  }
}

void ReplaceWord(std::string& text, const std::string& word, std::string_view by) {
  for (size_t at = 0; !word.empty() && (at = text.find(word, at)) != std::string::npos;) {
    const bool whole =
        (at == 0 || !IsWordPart(text[at - 1])) && !IsWordPart(text[at + word.size()]);
    if (whole) text.replace(at, word.size(), by);
    at += whole ? by.size() : 1;
  }
}

void RewriteWords(std::string& text, Rewrite rewrite) {
  std::string rewritten;
  for (auto next = text.begin(); next != text.end();) {
    const auto start = std::find_if(next, text.end(), IsWordPart);
    const auto end = std::find_if_not(start, text.end(), IsWordPart);
    rewritten.append(next, start);
    if (start != end) rewritten += rewrite(std::string_view(&*start, end - start));
    next = end;
  }
  text = std::move(rewritten);
}

void RewriteJsonField(std::string& text, std::string_view name, Rewrite rewrite) {
  const std::string key = absl::StrCat("\"", name, "\"");
  for (size_t at = 0; (at = text.find(key, at)) != std::string::npos;) {
    at = text.find_first_not_of(": ", at + key.size());
    if (at == std::string::npos || text[at] != '"') continue;
    size_t end = ++at;
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    if (end > at) text.replace(at, end - at, rewrite(std::string_view(text).substr(at, end - at)));
  }
}

}  // namespace accelstat
