#include "exporter/views/words.h"

#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

namespace accelstat {
namespace {

using Translation = std::pair<std::string_view, std::string_view>;

constexpr Translation kKeyWords[] = {
    {"pl1", "power limit PL1"},
    {"pl2", "power limit PL2"},
    {"pl4", "power limit PL4"},
    {"power_cap", "power limit"},
    {"thermal", "temperature"},
    {"prochot", "overheating signal"},
    {"ratl", "average temperature"},
    {"vr_thermalert", "hot voltage regulator"},
    {"vr_tdc", "voltage regulator's current limit"},
    {"other", "unknown reason"},
    {"hbm", "device memory"},
    {"sram", "on-chip memory"},
    {"lost", "the driver lost the device"},
    {"sm", "SMs"},
    {"tensor", "tensor cores"},
};

constexpr Translation kErrorWords[] = {
    {"ecc_corrected", "corrected memory error"},
    {"ecc_uncorrected", "uncorrected memory error"},
    {"mem_ecc_corrected", "corrected memory error"},
    {"mem_ecc_uncorrected", "uncorrected memory error"},
    {"mem_ecc_repairable_uncorrected", "uncorrected but repairable memory error"},
    {"sram_ecc_corrected", "corrected on-chip memory error"},
    {"sram_ecc_uncorrected", "uncorrected on-chip memory error"},
    {"execution", "hardware-caused run failure"},
    {"xid_fatal", "fatal XID error"},
    {"xid_application", "program-caused XID error"},
    {"xid_other", "other XID error"},
};

std::string Translate(std::span<const Translation> words, std::string_view key,
                      std::string_view suffix_if_unknown) {
  for (const auto& [known, translation] : words) {
    if (known == key) return std::string(translation);
  }
  return absl::StrCat(absl::StrReplaceAll(key, {{"_", " "}}), suffix_if_unknown);
}

}  // namespace

// Long lists are cut short so that a machine with sixteen devices still fits on a line.
std::string JoinNames(std::vector<std::string> names) {
  constexpr size_t kMaxNames = 4;
  if (names.size() > kMaxNames) {
    const size_t more = names.size() - kMaxNames + 1;
    names.resize(kMaxNames - 1);
    names.push_back(absl::StrCat(more, " more"));
  }
  if (names.size() < 2) return absl::StrJoin(names, "");
  return absl::StrCat(absl::StrJoin(names.begin(), names.end() - 1, ", "), " and ", names.back());
}

std::string Counted(uint64_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string KeyInWords(std::string_view key) { return Translate(kKeyWords, key, ""); }

std::string ErrorsInWords(std::string_view type, double count) {
  return absl::StrFormat("%.0f %s%s", count, Translate(kErrorWords, type, " error"),
                         count == 1 ? "" : "s");
}

}  // namespace accelstat
