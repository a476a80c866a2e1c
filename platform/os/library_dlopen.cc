#include <dlfcn.h>

#include "platform/os/library.h"

namespace accelstat {

void* FindSymbol(const char* library, const char* symbol) {
  void* const handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
  return handle == nullptr ? nullptr : dlsym(handle, symbol);
}

}  // namespace accelstat
