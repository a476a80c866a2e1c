#include "platform/probes/apple/system.h"

#include <utility>

#include "absl/strings/match.h"
#include "platform/os/files.h"
#include "platform/probes/apple/macos/queries.h"

namespace accelstat::apple {

absl::StatusOr<uint64_t> SysctlNumber(Os& os, const std::string& name) {
  const absl::StatusOr<ValueTree> response = os.Query({mac_topic::kSysctl, name});
  if (!response.ok()) return response.status();
  const std::string_view bytes = response->bytes();
  if (bytes.size() == sizeof(uint64_t)) return *IntegerAt<uint64_t>(bytes, 0);
  if (bytes.size() == sizeof(uint32_t)) return *IntegerAt<uint32_t>(bytes, 0);
  return ParseError(name, "the value is not a number");
}

std::string SysctlText(Os& os, const std::string& name) {
  const std::string bytes(OrEmpty(os.Query({mac_topic::kSysctl, name})).bytes());
  return bytes.substr(0, bytes.find('\0'));
}

System ReadSystem(Os& os) {
  const std::string version = SysctlText(os, "kern.osproductversion");
  const std::optional<int> major = ParseInteger<int>(version.substr(0, version.find('.')));
  System system{.chip = SysctlText(os, "machdep.cpu.brand_string"),
                .accounts_for_ane = !major || *major >= 15};
  system.translated = OrEmpty(SysctlNumber(os, "sysctl.proc_translated")) != 0;
  if (system.translated) {
    system.silicon = absl::UnimplementedError("this build runs under Rosetta: build it for arm64");
  } else if (OrEmpty(SysctlNumber(os, "kern.hv_vmm_present")) != 0) {
    system.silicon = absl::NotFoundError("a virtual machine has no access to these devices");
  } else if (absl::StrContains(system.chip, "Intel")) {
    system.silicon = absl::NotFoundError("an Intel Mac does not have these devices");
  }
  return system;
}

Source DiagnoseOnMac(std::string name, const absl::Status& status, const Advice& advice,
                     std::string bus_id) {
  Source source = Diagnose(std::move(name), status, advice, std::move(bus_id));
  if (source.state == SourceState::kFailing) {
    source.cure =
        "This macOS version may have changed the interface. Please report the chip and version.";
  }
  return source;
}

}  // namespace accelstat::apple
