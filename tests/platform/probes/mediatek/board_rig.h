// A minimal Genio 700.
#pragma once

#include "absl/strings/str_format.h"
#include "tests/support/rig.h"

namespace accelstat {

inline constexpr char kApuLog[] = "/proc/aputag/mdw";
inline constexpr char kApuPower[] = "/sys/bus/platform/devices/190f0000.apu_top_3/power";
inline constexpr char kApuBusy[] = "engine_busy_seconds_total{device='apu0',engine='apu'}";

class BoardRig : public Rig {
 protected:
  BoardRig() {
    SetChips({"mediatek,mt8390-evk", "mediatek,mt8390", "mediatek,mt8188"});
    os.files["/dev/apusys"] = "";
  }

  void SetChips(const std::vector<std::string>& names) {
    std::string& compatible = os.files["/proc/device-tree/compatible"] = "";
    for (const std::string& name : names) compatible += name + '\0';
  }

  void SetPower(int milliseconds, const std::string& status,
                const std::string& folder = kApuPower) {
    os.Set(folder + "/runtime_active_time", milliseconds);
    os.Set(folder + "/runtime_status", status);
  }

  // Returns a log line in the layout of the Genio 700.
  static std::string Line(double time, const std::string& verb, int pid, int command = 1) {
    return absl::StrFormat("[%12.6f] 7:%s,pid=%d,tgid=%d,kid=0xffffff80%08x,sc_rets=0x0\n", time,
                           verb, pid + 1, pid, command);
  }

  void AddApuUser(int pid, const std::string& name) {
    SetProcess(pid, name);
    SetDescriptor(pid, 5, "", "/dev/apusys");
  }

  double BusyOf(const std::string& name) const {
    return Value("process_busy_seconds_total{device='apu0',engine='apu',process='" + name + "'}");
  }
};

}  // namespace accelstat
