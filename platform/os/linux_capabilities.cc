#include <linux/capability.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "platform/os/native.h"

namespace accelstat::native {
namespace {

// Capabilities are per thread. If they cannot be changed, it is not safe to continue.
template <typename Change>
void ChangeCapabilities(Change change) {
  if (!HasLentCapabilities()) return;
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> words{};
  if (syscall(SYS_capget, &header, words.data()) != 0) _exit(EXIT_FAILURE);
  for (__user_cap_data_struct& word : words) change(word, &word == words.data());
  if (syscall(SYS_capset, &header, words.data()) != 0) _exit(EXIT_FAILURE);
}

// Binding a low port reveals nothing, so that capability is kept.
uint32_t Harmless(bool first_word) { return first_word ? 1U << unsigned{CAP_NET_BIND_SERVICE} : 0; }

}  // namespace

bool HasLentCapabilities() { return getauxval(AT_SECURE) != 0 && getuid() != 0; }

void ShelveCapabilities() {
  ChangeCapabilities([](auto& word, bool first) { word.effective &= Harmless(first); });
}

void UseCapabilities() {
  ChangeCapabilities([](auto& word, bool /*first*/) { word.effective = word.permitted; });
}

void DropCapabilities() {
  ChangeCapabilities([](auto& word, bool first) {
    word = {word.effective & Harmless(first), word.permitted & Harmless(first), 0};
  });
}

}  // namespace accelstat::native
