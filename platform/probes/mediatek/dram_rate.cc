#include "platform/probes/mediatek/dram_rate.h"

#include "absl/strings/str_cat.h"
#include "metrics/source.h"
#include "platform/linux/sysfs.h"

namespace accelstat::mediatek {
namespace {

constexpr char kDramDevfreq[] = "/sys/class/devfreq/mtk-dvfsrc-devfreq/cur_freq";

std::optional<double> PlausibleRate(std::optional<uint64_t> number, double unit) {
  const double rate = static_cast<double>(number.value_or(0)) * unit;
  return rate >= 1e8 && rate <= 3e10 ? std::optional(rate) : std::nullopt;
}

std::optional<double> ParseDataRate(std::string_view text) {
  return PlausibleRate(NumberAfter(text, "DRAM data rate ="), 1e6);
}

// The file says khz, but the number is the data rate and not the clock.
std::optional<double> ParseDvfsrcDump(std::string_view text) {
  const std::string_view value = FindValue(text, "DDR", ':').value_or("");
  return value.ends_with("khz") ? PlausibleRate(NumberAfter(value, ""), 1e3) : std::nullopt;
}

std::optional<double> ParseRequestedRate(std::string_view text) {
  return PlausibleRate(NumberAfter(text, ""), 1);
}

}  // namespace

void DramRate::Discover(Os& os) {
  files_.clear();
  why_none_ = absl::NotFoundError("no driver reports the rate");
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
       OrEmpty(FindBySuffix(os, "/sys/bus/platform/devices", {"dvfsrc", "dvfsrc-helper"}))) {
    add(device + "/dvfsrc_dump", ParseDvfsrcDump);
  }
  add(kDramDevfreq, ParseRequestedRate);
}

void DramRate::Read(Os& os, Readings& out) {
  if (discovery_.Due(os.Now())) Discover(os);
  absl::Status status = why_none_;
  std::string source;
  for (const auto& [path, parse] : files_) {
    const absl::StatusOr<std::string> text = ReadFile(os, path);
    if (const std::optional<double> rate = parse(OrEmpty(text))) {
      out.host.emplace().gauges.dram_transfers_per_second = rate;
      status = absl::OkStatus();
      source = path == kDramDevfreq ? path + ", which is the last requested rate" : path;
      break;
    }
    // devfreq shows 0 until a rate is first requested.
    if (text.ok() && path == kDramDevfreq && *text == "0\n") continue;
    KeepWorst(status, text.ok() ? ParseError(path, QuoteRedacted(*text)) : text.status());
  }
  BoardSources{out.sources}.Add("DRAM data rate", status, source);
}

}  // namespace accelstat::mediatek
