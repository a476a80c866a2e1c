#include "tests/profiles/reading.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "gtest/gtest.h"
#include "profiles/node_table.h"

namespace accelstat::profiles {
namespace {

bool KeepsInvariants(const absl::StatusOr<Profile>& profile) {
  if (!profile.ok())
    return absl::IsNotFound(profile.status()) || !profile.status().message().empty();
  bool kept = profile->skipped == 0 || !profile->notes.empty();
  const auto check = [&](std::optional<double> number) {
    kept = kept && (!number || (std::isfinite(*number) && !std::signbit(*number)));
  };
  check(profile->run_seconds);
  check(profile->warm_up_seconds);
  for (const auto* entries : {&profile->devices, &profile->types, &profile->nodes}) {
    for (const Entry& entry : *entries) {
      check(entry.cost.per_run);
      check(entry.cost.warm_up);
      check(entry.cost.total);
    }
  }
  for (const Stage& stage : profile->stages) {
    check(stage.seconds);
    check(stage.seconds_per_run);
  }
  for (const Buffer& buffer : profile->buffers) check(buffer.bytes);
  if (const auto& count = profile->model_nodes; count && count->all)
    kept &= count->on_cpu <= count->all;
  const size_t findings = profile->nodes.size() + profile->stages.size() + profile->reasons.size() +
                          profile->coverage.size();
  return kept && profile->runs != 0 && findings > 0;
}

template <typename Number>
std::string OrDash(const std::optional<Number>& number) {
  return number ? absl::StrCat(" ", *number) : " -";
}

}  // namespace

absl::StatusOr<Profile> ReadInChunks(std::string_view text, size_t chunk_bytes,
                                     const ReadOptions& options) {
  // A new copy each time lets a sanitizer detect a chunk that is used after the next call.
  std::vector<char> chunk;
  return ReadProfile(
      [&]() -> absl::StatusOr<std::string_view> {
        const std::string_view next = text.substr(0, chunk_bytes);
        text.remove_prefix(next.size());
        chunk = std::vector<char>(next.begin(), next.end());
        return std::string_view(chunk.data(), chunk.size());
      },
      options);
}

Profile ReadValid(std::string_view text, const ReadOptions& options) {
  const absl::StatusOr<Profile> profile = ReadInChunks(text, 4096, options);
  EXPECT_TRUE(profile.ok()) << profile.status();
  return profile.value_or(Profile{});
}

std::string ErrorOf(std::string_view text) {
  return std::string(ReadInChunks(text).status().message());
}

Entry EntryOf(const std::vector<Entry>& entries, std::string_view key) {
  for (const Entry& entry : entries) {
    const std::string& sum_key = entry.type.empty() ? entry.device : entry.type;
    if ((entry.name.empty() ? sum_key : entry.name) == key) return entry;
  }
  ADD_FAILURE() << "no entry " << key;
  return {};
}

Entry EntryOf(const std::vector<Entry>& entries, std::string_view key, Place place) {
  std::vector<Entry> in_place = entries;
  std::erase_if(in_place, [&](const Entry& entry) { return entry.place != place; });
  return EntryOf(in_place, key);
}

std::string ReasonsOf(const Profile& profile) {
  std::string text;
  for (const Reason& reason : profile.reasons)
    absl::StrAppend(&text, reason.type, "|", reason.node, "|", reason.text, "\n");
  return text;
}

std::string AdviceOf(const Profile& profile) {
  std::string text;
  for (const Advice& advice : profile.advice) {
    EXPECT_NE(advice.source, "") << advice.text;
    absl::StrAppend(&text, advice.text, "\n");
  }
  return text;
}

std::string ModelNodesOf(const Profile& profile) {
  const NodeCount count = profile.model_nodes.value_or(CountNodes(profile.nodes));
  return absl::StrCat(count.on_cpu, " of", OrDash(count.all));
}

std::string NotesOf(const Profile& profile) { return absl::StrJoin(profile.notes, "\n"); }

std::string Describe(const absl::StatusOr<Profile>& profile) {
  if (!profile.ok()) return profile.status().ToString();
  std::string text = absl::StrCat(profile->format, " ", Name(profile->unit), OrDash(profile->runs),
                                  OrDash(profile->warm_up_seconds), OrDash(profile->run_seconds),
                                  " ", profile->skipped, "\n");
  for (const auto* entries : {&profile->devices, &profile->types, &profile->nodes}) {
    for (const Entry& entry : *entries) {
      absl::StrAppend(&text, entry.name, "|", entry.type, "|", entry.device, "|", Name(entry.place),
                      " ", entry.nodes, " ", entry.cost.per_run, OrDash(entry.cost.warm_up),
                      OrDash(entry.cost.total), OrDash(entry.cost.calls), "\n");
    }
  }
  for (const Stage& stage : profile->stages) {
    absl::StrAppend(&text, stage.table, "|", stage.name, " ", stage.seconds, OrDash(stage.calls),
                    OrDash(stage.seconds_per_run), "\n");
  }
  for (const Coverage& coverage : profile->coverage) {
    absl::StrAppend(&text, coverage.delegate, " ", coverage.nodes, OrDash(coverage.of_nodes),
                    OrDash(coverage.partitions), "\n");
  }
  return text + ReasonsOf(*profile) + NotesOf(*profile);
}

void ExpectRobust(const std::string& text, size_t step) {
  const std::string clean = Describe(ReadValid(text));
  for (const char* ending : {"\n", "\r\n", "\r", "\r\r\n"}) {
    const std::string saved = absl::StrReplaceAll(text, {{"\n", ending}});
    for (const size_t chunk_bytes : {1, 2, 3, 7, 64, 1000, 1 << 20}) {
      ASSERT_EQ(Describe(ReadInChunks(saved, chunk_bytes)), clean) << chunk_bytes;
    }
  }
  constexpr std::string_view kHarmful = "\"\\{}[],;:-\n%e9 ";
  for (size_t at = 0; at < text.size(); at += step) {
    ASSERT_TRUE(KeepsInvariants(ReadInChunks(text.substr(0, at)))) << "cut at " << at;
    std::string damaged = text;
    damaged[at] = kHarmful[at % kHarmful.size()];
    ASSERT_TRUE(KeepsInvariants(ReadInChunks(damaged))) << damaged;
  }
}

}  // namespace accelstat::profiles
