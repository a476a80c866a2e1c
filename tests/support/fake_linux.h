// Lays out cards and processes on a fake machine, as Linux does.
#pragma once

#include <cstdint>
#include <string>

#include "tests/support/fake_os.h"

namespace accelstat::fake_linux {

// Returns the folder of the card. Its render node is renderD(127 + number).
std::string AddCard(FakeOs& os, int number, const std::string& driver, const std::string& address,
                    const std::string& pci_id);
void SetProcess(FakeOs& os, int pid, const std::string& name, int user_ticks, int64_t start_ticks);
void SetDescriptor(FakeOs& os, int pid, int number, const std::string& fdinfo,
                   const std::string& node);
void EndProcess(FakeOs& os, int pid);

}  // namespace accelstat::fake_linux
