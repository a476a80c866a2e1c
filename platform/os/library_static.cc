#include "platform/os/library.h"
#include "platform/os/shared_library.h"

namespace accelstat {

// A static binary cannot load a shared library safely: it crashes if the library starts a thread.
void* FindSymbol(const char* /*library*/, const char* /*symbol*/) { return nullptr; }

absl::StatusOr<SharedLibrary> SharedLibrary::Load(const std::string& path) {
  return absl::UnimplementedError("this static build of accelstat cannot load " + path);
}

void SharedLibrary::Unload() const {}

void* SharedLibrary::Find(const char* /*symbol*/) const { return nullptr; }

}  // namespace accelstat
