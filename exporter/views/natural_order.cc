#include "exporter/views/natural_order.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/ascii.h"

namespace accelstat {
namespace {

// Removes a character or a run of digits from `text`, which must not be empty, and returns its sort
// key. Numbers are compared by length and then as text, so none is too large.
std::tuple<unsigned char, size_t, std::string_view> TakeSortKey(std::string_view& text) {
  const auto first = static_cast<unsigned char>(text.front());
  if (!absl::ascii_isdigit(first)) {
    text.remove_prefix(1);
    return {first, 0, ""};
  }
  std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return {'0', digits.size(), digits};
}

}  // namespace

bool NaturalLess(std::string_view a, std::string_view b) {
  std::string_view rest_of_a = a;
  std::string_view rest_of_b = b;
  while (!rest_of_a.empty() && !rest_of_b.empty()) {
    const auto key_of_a = TakeSortKey(rest_of_a);
    const auto key_of_b = TakeSortKey(rest_of_b);
    if (key_of_a != key_of_b) return key_of_a < key_of_b;
  }
  return rest_of_a.empty() && rest_of_b.empty() ? a < b : rest_of_a.empty();
}

}  // namespace accelstat
