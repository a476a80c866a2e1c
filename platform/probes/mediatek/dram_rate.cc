#include "platform/probes/mediatek/dram_rate.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "platform/os/files.h"
#include "platform/probes/mediatek/sources.h"

namespace accelstat::mediatek {
namespace {

constexpr char kDramDevfreq[] = "/sys/class/devfreq/mtk-dvfsrc-devfreq/cur_freq";

std::optional<double> Transfers(std::optional<uint64_t> number, double unit) {
  const double rate = static_cast<double>(number.value_or(0)) * unit;
  return rate >= 1e8 && rate <= 3e10 ? std::optional(rate) : std::nullopt;
}

std::optional<double> ParseDataRate(std::string_view text) {
  return Transfers(NumberAfter(text, "DRAM data rate ="), 1e6);
}

// It says khz, but is the data rate and not the clock.
std::optional<double> ParseDvfsrcDump(std::string_view text) {
  const std::string_view value = FindValue(text, "DDR", ':').value_or("");
  return value.ends_with("khz") ? Transfers(NumberAfter(value, ""), 1e3) : std::nullopt;
}

std::optional<double> ParseRequestedRate(std::string_view text) {
  return Transfers(NumberAfter(text, ""), 1);
}

}  // namespace

void DramRate::Find(Os& os) {
  files_.clear();
  why_none_ = absl::NotFoundError("no driver gives it");
  const auto add = [&](const std::string& path, std::optional<double> (*parse)(std::string_view)) {
    if (!absl::IsNotFound(os.CheckAccess(path))) files_.push_back({path, parse});
  };
  constexpr char kDrivers[] = "/sys/bus/platform/drivers";
  const absl::StatusOr<std::vector<std::string>> drivers = os.List(kDrivers);
  KeepWorst(why_none_, drivers.status());
  for (const std::string& driver : OrEmpty(drivers)) {
    for (const char* name : {"dram_data_rate", "read_dram_data_rate"}) {
      add(absl::StrCat(kDrivers, "/", driver, "/", name), ParseDataRate);
    }
  }
  add("/sys/kernel/helio-dvfsrc/dvfsrc_dump", ParseDvfsrcDump);
  for (const std::string& device :
       OrEmpty(FindEnding(os, "/sys/bus/platform/devices", {"dvfsrc", "dvfsrc-helper"}))) {
    add(device + "/dvfsrc_dump", ParseDvfsrcDump);
  }
  add(kDramDevfreq, ParseRequestedRate);
}

void DramRate::Read(Os& os, Readings& out) {
  if (finding_.Due(os.Now())) Find(os);
  absl::Status status = why_none_;
  std::string source;
  for (const auto& [path, parse] : files_) {
    const absl::StatusOr<std::string> text = ReadFile(os, path);
    if (const std::optional<double> rate = parse(OrEmpty(text))) {
      out.host.emplace().gauges.dram_transfers_per_second = rate;
      status = absl::OkStatus();
      source = path == kDramDevfreq ? path + ", which is the rate that was last asked for" : path;
      break;
    }
    // devfreq has 0 until it is first asked for a rate.
    if (text.ok() && path == kDramDevfreq && *text == "0\n") continue;
    KeepWorst(status, text.ok() ? Unparsed(path, *text) : text.status());
  }
  out.sources.push_back(DiagnoseOnBoard("DRAM data rate", status, source, "", ""));
}

}  // namespace accelstat::mediatek
