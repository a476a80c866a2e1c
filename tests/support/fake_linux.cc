#include "tests/support/fake_linux.h"

#include "absl/strings/str_format.h"

namespace accelstat::fake_linux {

std::string AddCard(FakeOs& os, int number, const std::string& driver, const std::string& address,
                    const std::string& pci_id) {
  const std::string uevent = absl::StrFormat(
      "DRIVER=%s\nPCI_CLASS=30000\nPCI_ID=%s\nPCI_SLOT_NAME=%s", driver, pci_id, address);
  const std::string render = absl::StrCat("renderD", 127 + number);
  os.Set(absl::StrCat("/sys/class/drm/card", number, "/device/uevent"), uevent);
  os.Set("/sys/class/drm/" + render + "/device/uevent", uevent);
  os.Set("/sys/class/drm/" + render + "/dev", absl::StrCat("226:", 127 + number));
  os.Set("/dev/dri/" + render, "");
  return absl::StrCat("/sys/class/drm/card", number);
}

void SetProcess(FakeOs& os, int pid, const std::string& name, int user_ticks, int64_t start_ticks) {
  const std::string folder = absl::StrCat("/proc/", pid);
  os.Set(folder + "/stat",
         absl::StrFormat("%d (%s) S 1 1 1 0 -1 0 0 0 0 0 %d 0 0 0 20 0 1 0 %d 0 25 0", pid, name,
                         user_ticks, start_ticks));
  os.Set(folder + "/status", absl::StrCat("Tgid:\t", pid, "\nUid:\t1000\t1000\t1000\t1000"));
  os.links[folder + "/fd/0"] = "/dev/null";
}

void SetDescriptor(FakeOs& os, int pid, int number, const std::string& fdinfo,
                   const std::string& node) {
  os.links[absl::StrCat("/proc/", pid, "/fd/", number)] = node;
  os.files[absl::StrCat("/proc/", pid, "/fdinfo/", number)] = fdinfo;
}

void EndProcess(FakeOs& os, int pid) { os.Remove(absl::StrCat("/proc/", pid, "/")); }

}  // namespace accelstat::fake_linux
