// How a probe says what is private in the data that it reads, so that captures leave it out.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace accelstat {

inline constexpr char kRedacted[] = "masked";
inline constexpr char kRedactedHost[] = "host";

inline std::string RedactedUser(std::string_view uid) {
  return uid == "0" ? "root" : "user" + std::string(uid);
}

// Words that are found in one response and then replaced in the others.
struct PrivateWords {
  std::set<std::string> host_names;
  std::set<std::string> identifiers;  // Such as a cloud instance's id.
};

// A request is written as in a capture, such as `read /proc/stat`. The lists of requests are globs.
struct RedactionRules {
  std::vector<std::string> binary_requests;   // Their responses are kept as they are.
  std::vector<std::string> address_requests;  // Every long hex number in them is a kernel address.
  // Whether such a number has a counter in its last eight digits, which must be kept.
  bool (*ends_in_counter)(std::string_view hex_digits) = nullptr;
  std::vector<std::string_view> secret_fields;  // JSON fields of a tool's output to replace.
  std::vector<std::string_view> name_fields;    // Those that may contain a host or user name.
  void (*find_words)(std::string_view request, const std::string& response,
                     PrivateWords&) = nullptr;
  void (*rewrite)(std::string_view request, std::string& response) = nullptr;
};

}  // namespace accelstat
