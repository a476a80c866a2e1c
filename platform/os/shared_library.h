// Loads a shared library that must be unloaded again, such as one that an upgrade replaces.
#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace accelstat {

class SharedLibrary {
 public:
  // Fails with NotFound and the loader's message, or with Unimplemented in a static binary.
  static absl::StatusOr<SharedLibrary> Load(const std::string& path);

  // No destructor does this: unloading is safe only once the library has stopped its threads.
  void Unload() const;

  // Returns null for a symbol that is missing.
  void* Find(const char* symbol) const;

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}

  void* handle_;
};

}  // namespace accelstat
