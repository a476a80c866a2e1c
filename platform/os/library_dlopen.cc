#include <dlfcn.h>

#include "platform/os/library.h"
#include "platform/os/shared_library.h"

namespace accelstat {

void* FindSymbol(const char* library, const char* symbol) {
  void* const handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
  return handle == nullptr ? nullptr : dlsym(handle, symbol);
}

absl::StatusOr<SharedLibrary> SharedLibrary::Load(const std::string& path) {
  void* const handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the message is per thread in glibc, musl and macOS.
  if (handle == nullptr) return absl::NotFoundError(absl::StrCat("cannot load ", dlerror()));
  return SharedLibrary(handle);
}

void SharedLibrary::Unload() const { dlclose(handle_); }

void* SharedLibrary::Find(const char* symbol) const { return dlsym(handle_, symbol); }

}  // namespace accelstat
