#include "exporter/report/figures.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "exporter/views/units.h"

namespace accelstat {

std::string ByteSize(double bytes) { return Bytes(static_cast<uint64_t>(std::min(bytes, 1e19))); }

std::string Joules(double joules) {
  return absl::StrFormat("%.*f J", joules < 99.95 ? 1 : 0, joules);
}

std::string SmallJoules(double joules) {
  return absl::StrReplaceAll(Seconds(joules), {{"s", "J"}});
}

std::string FormatFigure(const std::optional<Figure>& figure, NumberFormat format,
                         std::string_view own_mark) {
  if (!figure) return "-";
  std::string value = format(figure->value);
  if (figure->attribution == Attribution::kOwn) return absl::StrCat(own_mark, value);
  if (figure->attribution == Attribution::kDevice) return value;
  return absl::StrCat("~", value, figure->spread > 0 ? " ±" + format(*figure->spread) : "");
}

std::string AnswerInWords(Answer answer) { return absl::StrReplaceAll(Name(answer), {{"_", " "}}); }

std::string DescribeMachine(const Report& report) {
  if (!report.machine) return "";
  std::vector<std::string> parts = {report.machine->model, report.machine->os};
  for (const DeviceReport& device : report.devices) {
    const std::string part = absl::StrCat(device.model.empty() ? device.kind : device.model,
                                          device.driver.empty() ? "" : " (" + device.driver + ")");
    if (!absl::c_linear_search(parts, part)) parts.push_back(part);
  }
  std::erase(parts, "");
  return absl::StrJoin(parts, ", ");
}

}  // namespace accelstat
