#include "util/value_tree.h"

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

// A value that is malformed or nested too deeply is left empty, and the rest is still read.
ValueTree FromXml(const pugi::xml_node& node, int depth) {
  if (depth > kDeepestPlist) return {};
  const std::string_view type = node.name();
  const std::string_view text = node.child_value();
  if (type == "string" || type == "date") return std::string(text);
  if (type == "true" || type == "false") return type == "true";
  if (int64_t integer = 0; type == "integer" && absl::SimpleAtoi(text, &integer)) return integer;
  if (double real = 0; type == "real" && absl::SimpleAtod(text, &real)) return real;
  if (ValueTree::Data data; type == "data" && absl::Base64Unescape(text, &data.bytes)) return data;
  if (type == "array") {
    ValueTree::Array items;
    for (const pugi::xml_node& item : node.children()) items.push_back(FromXml(item, depth + 1));
    return items;
  }
  if (type != "dict") return {};
  ValueTree::Dictionary entries;
  for (const pugi::xml_node& key : node.children("key")) {
    entries.push_back({key.child_value(), FromXml(key.next_sibling(), depth + 1)});
  }
  return entries;
}

// Writes a line for each value, unless the whole container fits on one short line.
std::string ToXml(const ValueTree& value) {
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
  if (const auto* data = value.As<ValueTree::Data>())
    return element("data", absl::Base64Escape(data->bytes));
  if (!value.exists()) return "<unknown/>";
  std::vector<std::string> parts;
  for (const ValueTree& item : value.items()) parts.push_back(ToXml(item));
  for (const auto& [key, item] : value.entries())
    parts.push_back(element("key", escaped(key)) + ToXml(item));
  std::string content = absl::StrJoin(parts, "");
  if (content.size() > 300) content = absl::StrCat("\n", absl::StrJoin(parts, "\n"), "\n");
  return element(value.As<ValueTree::Array>() != nullptr ? "array" : "dict", content);
}

}  // namespace

ValueTree::ValueTree() = default;
ValueTree::ValueTree(const ValueTree&) = default;
ValueTree::ValueTree(ValueTree&&) noexcept = default;
ValueTree& ValueTree::operator=(const ValueTree&) = default;
ValueTree& ValueTree::operator=(ValueTree&&) noexcept = default;
ValueTree::~ValueTree() = default;
ValueTree::ValueTree(double value) : value_(value) {}
ValueTree::ValueTree(std::string text) : value_(std::move(text)) {}
ValueTree::ValueTree(const char* text) : value_(std::string(text)) {}
ValueTree::ValueTree(Data data) : value_(std::move(data)) {}
ValueTree::ValueTree(Array items) : value_(std::move(items)) {}
ValueTree::ValueTree(Dictionary entries) : value_(std::move(entries)) {}

const ValueTree& ValueTree::operator[](std::string_view key) const {
  for (const Entry& entry : entries()) {
    if (entry.key == key) return entry.value;
  }
  // Never destroyed, because a probe that is stuck may wake after main() has returned.
  static const ValueTree* const nothing = new ValueTree();
  return *nothing;
}

std::span<const ValueTree> ValueTree::items() const {
  if (const auto* items = As<Array>()) return *items;
  return {};
}

std::span<const ValueTree::Entry> ValueTree::entries() const {
  if (const auto* entries = As<Dictionary>()) return *entries;
  return {};
}

std::optional<uint64_t> ValueTree::count() const {
  const auto* integer = As<int64_t>();
  if (integer == nullptr || *integer < 0) return std::nullopt;
  return *integer;
}

std::optional<double> ValueTree::number() const {
  if (const auto* integer = As<int64_t>()) return static_cast<double>(*integer);
  const auto* real = As<double>();
  if (real == nullptr || !std::isfinite(*real)) return std::nullopt;
  return *real;
}

std::string_view ValueTree::text() const {
  if (const auto* text = As<std::string>()) return *text;
  return "";
}

std::string_view ValueTree::bytes() const {
  if (const auto* data = As<Data>()) return data->bytes;
  return "";
}

std::string FormatPlist(const ValueTree& plist) {
  return absl::StrCat("<plist>", ToXml(plist), "</plist>\n");
}

absl::StatusOr<ValueTree> ParsePlist(std::string_view xml) {
  pugi::xml_document document;
  const pugi::xml_parse_result result =
      document.load_buffer(xml.data(), xml.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!result) return absl::DataLossError(absl::StrCat("not a plist (", result.description(), ")"));
  ValueTree plist = FromXml(document.child("plist").first_child(), 0);
  if (!plist.exists()) return absl::DataLossError("not a plist");
  return plist;
}

}  // namespace accelstat
