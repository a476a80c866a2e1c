#include "exporter/report/profile_reasons.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "exporter/report/phrases.h"
#include "exporter/views/layout.h"
#include "profiles/merge.h"

namespace accelstat {

OperatorReasons::OperatorReasons(const profiles::Profile& profile) {
  if (profile.reasons.empty()) return;
  std::map<std::string_view, const profiles::Entry*> nodes;
  for (const profiles::Entry& node : profile.nodes) {
    const std::string_view name =
        std::string_view(node.name).substr(0, node.name.rfind(profiles::kSessionMark));
    if (nodes.try_emplace(name, &node).second || node.place == profiles::Place::kCpu)
      nodes[name] = &node;
  }
  for (const profiles::Reason& reason : profile.reasons) {
    const auto found = nodes.find(reason.node);
    const profiles::Entry* const node = found == nodes.end() ? nullptr : found->second;
    // One provider refused the node, and the next took it.
    if (node != nullptr && node->place == profiles::Place::kAccelerator) continue;
    reasons_[!reason.type.empty() ? reason.type
             : node != nullptr    ? node->type
                                  : reason.node]
        .insert(reason.text);
  }
}

void OperatorReasons::AddColumn(Section& table) {
  const auto has_reason = [&](const std::vector<std::string>& row) {
    return reasons_.contains(row[0]);
  };
  if (std::ranges::none_of(table.rows, has_reason)) return;
  size_t used = 0;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    size_t width = Columns(table.columns[i].text);
    for (const std::vector<std::string>& row : table.rows) width = std::max(width, Columns(row[i]));
    used += width + 2;
  }
  table.columns.push_back({"Why"});
  for (std::vector<std::string>& row : table.rows) {
    const auto found = reasons_.find(row[0]);
    const std::string text = found == reasons_.end() ? "-" : absl::StrJoin(found->second, "; ");
    const bool fits = found == reasons_.end() || used + Columns(text) <= kScreenColumns;
    row.push_back(fits ? text : "see below");
    if (fits && found != reasons_.end()) reasons_.erase(found);
    if (!fits) deferred_.insert(row[0]);
  }
}

Section OperatorReasons::Rest(size_t max_rows) const {
  Section section{.title = "Why"};
  size_t others = 0;
  for (const auto& [subject, texts] : reasons_) {
    if (!subject.empty() && !deferred_.contains(subject) && ++others > max_rows) continue;
    const std::string text = absl::StrJoin(texts, "; ");
    section.sentences.push_back(absl::StrCat(subject.empty() ? "The model" : subject, ": ", text,
                                             text.ends_with('.') ? "" : "."));
  }
  if (others > max_rows) section.sentences.push_back(MoreRows(others - max_rows));
  return section;
}

}  // namespace accelstat
