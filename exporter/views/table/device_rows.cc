#include "exporter/views/table/device_rows.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "exporter/views/details.h"
#include "exporter/views/summary.h"
#include "exporter/views/units.h"

namespace accelstat {
namespace {

using Cells = std::array<std::string, 7>;
constexpr std::array<int, 7> kWidths = {-8, -22, 10, 14, 7, 8, 5};

class Renderer {
 public:
  explicit Renderer(Charset charset) : charset_(charset) {}

  std::string Render(const Device& device) {
    const std::optional<double> awake = AwakeRatio(device);
    const std::string busy = device.utilization_ratio || !awake
                                 ? Busy(device, device.utilization_ratio, device.utilization_basis)
                                 : "awake " + Percent(awake);
    const Memory main = MainMemory(device);
    const std::string text =
        Row(kWidths, Cells{device.name, device.model.empty() ? device.driver : device.model, busy,
                           MemoryCell(main), PowerOf(device), Megahertz(MainHertz(device)),
                           Celsius(Highest(device.temperatures_celsius), charset_)});

    std::vector<std::string> details;
    if (Columns(device.model) > static_cast<size_t>(-kWidths[1])) details.push_back(device.model);
    // It covers the work that the sum over clients misses.
    if (awake && device.utilization_ratio && device.utilization_basis == Basis::kClients) {
      details.push_back("awake " + Percent(awake));
    }
    for (const Memory& memory : device.memory) {
      if (memory.location != main.location && memory.used_bytes > 0U) {
        details.push_back(
            absl::StrCat(LocationWord(memory.location), " memory ", MemoryCell(memory)));
      }
    }
    for (const auto& more : {DeviceDetails(device), DeviceAlarms(device)})
      details.insert(details.end(), more.begin(), more.end());
    return text + Details(EngineDetails(device)) + Details(details);
  }

  std::vector<std::string> Legend() const {
    std::vector<std::string> legend;
    if (used_at_least_) legend.push_back(absl::StrCat(AtLeast(), " some processes cannot be read"));
    if (used_estimate_) legend.emplace_back("~ estimate: the sum over processes");
    return legend;
  }

 private:
  std::string_view AtLeast() const { return charset_ == Charset::kUtf8 ? "≥" : ">="; }

  std::string Busy(const Device& device, std::optional<double> ratio, Basis basis) {
    const bool too_low = ratio && basis == Basis::kClients && device.clients_incomplete;
    used_at_least_ = used_at_least_ || too_low;
    return absl::StrCat(too_low ? AtLeast() : "", Percent(ratio));
  }

  std::string MemoryCell(const Memory& memory) {
    const bool estimated = memory.used_bytes && memory.basis == Basis::kClients;
    used_estimate_ = used_estimate_ || estimated;
    return absl::StrCat(estimated ? "~" : "", BytesOf(memory.used_bytes, memory.total_bytes));
  }

  std::vector<std::string> CoreDetails(const Device& device) {
    std::vector<std::string> details;
    double flops = 0;
    for (const Engine& engine : device.engines) {
      details.push_back(absl::StrCat("core ", engine.id.core.value_or(0), ": ",
                                     Busy(device, engine.busy_ratio, engine.basis)));
      if (engine.flops) flops += engine.flops->rate.value_or(0);
    }
    if (flops > 0)
      details.push_back(absl::StrFormat("%.*f TFLOPS", flops < 1e13 ? 2 : 0, flops / 1e12));
    return details;
  }

  std::vector<std::string> EngineDetails(const Device& device) {
    if (!device.engines.empty() && device.engines.front().id.core) return CoreDetails(device);
    std::vector<ClassLoad> loads = LoadByClass(device.engines);
    if (loads.size() == 1 && device.name.starts_with(loads.front().name)) return {};
    std::stable_sort(loads.begin(), loads.end(), [](const ClassLoad& a, const ClassLoad& b) {
      return EngineRank(a.name) < EngineRank(b.name);
    });
    std::vector<std::string> details;
    for (const ClassLoad& load : loads) {
      const auto engine = std::find_if(device.engines.begin(), device.engines.end(),
                                       [&](const Engine& e) { return e.id.name == load.name; });
      details.push_back(absl::StrCat(load.name, " ", Busy(device, load.ratio, engine->basis)));
    }
    return details;
  }

  const Charset charset_;
  bool used_at_least_ = false;
  bool used_estimate_ = false;
};

}  // namespace

DeviceRows RenderDevices(const std::vector<Device>& devices, Charset charset) {
  if (devices.empty()) return {"No accelerator found. To see what was tried: accelstat doctor\n"};
  Renderer renderer(charset);
  std::string text =
      Row(kWidths, Cells{"DEVICE", "MODEL", "BUSY", "MEMORY", "POWER", "CLOCK", "TEMP"});
  for (const Device& device : devices) text += renderer.Render(device);
  return {text, renderer.Legend()};
}

}  // namespace accelstat
