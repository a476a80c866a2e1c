#include "platform/plist/plist.h"

#include <cmath>
#include <pugixml.hpp>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

namespace accelstat {
namespace {

constexpr int kDeepestPlist = 32;

// A value that is malformed or too deep is left empty, and costs nothing else.
Plist FromXml(const pugi::xml_node& node, int depth) {
  if (depth > kDeepestPlist) return {};
  const std::string_view type = node.name();
  const std::string_view text = node.child_value();
  if (type == "string" || type == "date") return std::string(text);
  if (type == "true" || type == "false") return type == "true";
  if (int64_t integer = 0; type == "integer" && absl::SimpleAtoi(text, &integer)) return integer;
  if (double real = 0; type == "real" && absl::SimpleAtod(text, &real)) return real;
  if (Plist::Data data; type == "data" && absl::Base64Unescape(text, &data.bytes)) return data;
  if (type == "array") {
    Plist::Array items;
    for (const pugi::xml_node& item : node.children()) items.push_back(FromXml(item, depth + 1));
    return items;
  }
  if (type != "dict") return {};
  Plist::Dictionary entries;
  for (const pugi::xml_node& key : node.children("key")) {
    entries.push_back({key.child_value(), FromXml(key.next_sibling(), depth + 1)});
  }
  return entries;
}

// A line for each value, unless all of a container fits on a short one.
std::string ToXml(const Plist& value) {
  const auto element = [](std::string_view tag, std::string_view content) {
    return absl::StrCat("<", tag, ">", content, "</", tag, ">");
  };
  const auto escaped = [](std::string_view text) {
    return absl::StrReplaceAll(text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}});
  };
  if (const auto* integer = value.As<int64_t>()) return element("integer", absl::StrCat(*integer));
  if (const auto* real = value.As<double>())
    return element("real", absl::StrFormat("%.17g", *real));
  if (const auto* text = value.As<std::string>()) return element("string", escaped(*text));
  if (const auto* data = value.As<Plist::Data>())
    return element("data", absl::Base64Escape(data->bytes));
  if (!value.exists()) return "<unknown/>";
  std::vector<std::string> parts;
  for (const Plist& item : value.items()) parts.push_back(ToXml(item));
  for (const auto& [key, item] : value.entries())
    parts.push_back(element("key", escaped(key)) + ToXml(item));
  std::string content = absl::StrJoin(parts, "");
  if (content.size() > 300) content = absl::StrCat("\n", absl::StrJoin(parts, "\n"), "\n");
  return element(value.As<Plist::Array>() != nullptr ? "array" : "dict", content);
}

}  // namespace

Plist::Plist() = default;
Plist::Plist(const Plist&) = default;
Plist::Plist(Plist&&) noexcept = default;
Plist& Plist::operator=(const Plist&) = default;
Plist& Plist::operator=(Plist&&) noexcept = default;
Plist::~Plist() = default;
Plist::Plist(double value) : value_(value) {}
Plist::Plist(std::string text) : value_(std::move(text)) {}
Plist::Plist(const char* text) : value_(std::string(text)) {}
Plist::Plist(Data data) : value_(std::move(data)) {}
Plist::Plist(Array items) : value_(std::move(items)) {}
Plist::Plist(Dictionary entries) : value_(std::move(entries)) {}

const Plist& Plist::operator[](std::string_view key) const {
  for (const Entry& entry : entries()) {
    if (entry.key == key) return entry.value;
  }
  // Never destroyed, because a probe that is stuck may wake after main() has returned.
  static const Plist* const nothing = new Plist();
  return *nothing;
}

std::span<const Plist> Plist::items() const {
  if (const auto* items = As<Array>()) return *items;
  return {};
}

std::span<const Plist::Entry> Plist::entries() const {
  if (const auto* entries = As<Dictionary>()) return *entries;
  return {};
}

std::optional<uint64_t> Plist::count() const {
  const auto* integer = As<int64_t>();
  if (integer == nullptr || *integer < 0) return std::nullopt;
  return *integer;
}

std::optional<double> Plist::number() const {
  if (const auto* integer = As<int64_t>()) return static_cast<double>(*integer);
  const auto* real = As<double>();
  if (real == nullptr || !std::isfinite(*real)) return std::nullopt;
  return *real;
}

std::string_view Plist::text() const {
  if (const auto* text = As<std::string>()) return *text;
  return "";
}

std::string_view Plist::bytes() const {
  if (const auto* data = As<Data>()) return data->bytes;
  return "";
}

std::string FormatPlist(const Plist& plist) {
  return absl::StrCat("<plist>", ToXml(plist), "</plist>\n");
}

absl::StatusOr<Plist> ParsePlist(std::string_view xml) {
  pugi::xml_document document;
  const pugi::xml_parse_result result =
      document.load_buffer(xml.data(), xml.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!result) return absl::DataLossError(absl::StrCat("no plist (", result.description(), ")"));
  Plist plist = FromXml(document.child("plist").first_child(), 0);
  if (!plist.exists()) return absl::DataLossError("no plist");
  return plist;
}

}  // namespace accelstat
