// Parses the node placements that ONNX Runtime logs at severity 0 (session_state.cc):
//
//   ... VerifyEachNodeIsAssignedToAnEp]  Node(s) placed on [CPUExecutionProvider]. Number of nodes:
//   2
//   ... VerifyEachNodeIsAssignedToAnEp]   Softsign (softsign)
#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "profiles/fields.h"
#include "profiles/lines.h"
#include "profiles/node_table.h"
#include "profiles/onnxruntime_providers.h"
#include "util/parse.h"

namespace accelstat::profiles {
namespace {

class OnnxRuntimeLog final : public LineFormat {
 public:
  void ReadLine(std::string_view line, bool unfinished) override {
    is_log_ = is_log_ || absl::StrContains(line, ":onnxruntime:");
    if (line.ends_with("Node placements")) ++sessions_;
    if (const std::string_view provider = Between(line, " placed on [", "]. Number of nodes: ");
        !provider.empty()) {
      AddUnlisted();
      provider_ = provider;
      unlisted_ = ParseCount(After(line, "Number of nodes: ").value_or("")).value_or(0);
      ends_early_ = unfinished;
    } else if (const auto node = After(line, "VerifyEachNodeIsAssignedToAnEp]");
               node && unlisted_ > 0 && node->ends_with(')')) {
      const size_t open = node->find(" (");
      if (open == std::string_view::npos) return;
      --unlisted_;
      Add(node->substr(open + 2, node->size() - open - 3),
          absl::StripAsciiWhitespace(node->substr(0, open)), 1);
    } else if (absl::StrContains(line, "number of partitions supported by ")) {
      ReadCoverage(line);
    }
  }

  absl::StatusOr<Profile> Finish() override {
    AddUnlisted();
    if (!limit_.status().ok()) return limit_.status();
    if (profile_.nodes.empty() && profile_.coverage.empty()) {
      if (!is_log_) return absl::NotFoundError("");
      return absl::NotFoundError(
          "this log of ONNX Runtime has no node placements. Set log_severity_level to 0");
    }
    if (ends_early_) profile_.notes.emplace_back(kEndsEarlyNote);
    if (sessions_ > 1) {
      profile_.notes.push_back(
          absl::StrCat("The log holds ", sessions_, " sessions, whose nodes are added up."));
    }
    if (profile_.coverage.size() == 1 && sessions_ <= 1) {
      const Coverage& taken = profile_.coverage[0];
      profile_.model_nodes = {.on_cpu = taken.of_nodes.value_or(0) - taken.nodes,
                              .all = taken.of_nodes};
    } else if (std::ranges::any_of(profile_.nodes, ProviderFusesNodes, &Entry::device)) {
      profile_.model_nodes = {.on_cpu = CountNodes(profile_.nodes).on_cpu};
    }
    return std::move(profile_);
  }

 private:
  void Add(std::string_view name, std::string_view type, uint64_t count) {
    if (!limit_.TryAdd(name.size() + 2 * type.size() + provider_.size())) return;
    profile_.nodes.push_back(
        {.name = name.empty() ? absl::StrCat(type, "_", profile_.nodes.size()) : std::string(name),
         .type = std::string(type),
         .device = provider_,
         .place = PlaceOfOnnxNode(provider_, type),
         .nodes = count,
         .cost = {.per_run = static_cast<double>(count)}});
  }

  // The nodes are not listed if one provider has them all.
  void AddUnlisted() {
    if (unlisted_ > 0) Add(kNotListed, kNotListed, std::exchange(unlisted_, 0));
  }

  // Core ML, NNAPI and QNN log this before they fuse the nodes that they took.
  void ReadCoverage(std::string_view line) {
    const std::string_view name = Between(line, "number of partitions supported by ", ": ");
    const auto count_after = [&](std::string_view mark) {
      const std::string_view rest = After(line, mark).value_or("");
      return ParseCount(rest.substr(0, rest.find_first_of(" ,")));
    };
    const std::optional<uint64_t> nodes =
        count_after(absl::StrCat("number of nodes supported by ", name, ": "));
    const std::optional<uint64_t> all = count_after("number of nodes in the graph: ");
    if (!nodes || !all || *nodes > *all || !limit_.TryAdd(name.size())) return;
    // A provider may be asked twice about the same graph.
    if (!profile_.coverage.empty() && profile_.coverage.back().delegate == name &&
        profile_.coverage.back().of_nodes == all) {
      profile_.coverage.pop_back();
    }
    profile_.coverage.push_back(
        {std::string(name), *nodes, all,
         count_after(absl::StrCat("partitions supported by ", name, ": "))});
  }

  SizeLimit limit_;
  Profile profile_{.format = "onnxruntime", .unit = Unit::kNodes};
  std::string provider_;
  uint64_t unlisted_ = 0;
  uint64_t sessions_ = 0;
  bool is_log_ = false;
  bool ends_early_ = false;
};

}  // namespace

std::unique_ptr<LineFormat> MakeOnnxRuntimeLogParser() {
  return std::make_unique<OnnxRuntimeLog>();
}

}  // namespace accelstat::profiles
