// Finds Apple's functions at run time, so that one that is missing costs only what needs it. No
// header of Apple's is included here: all of this folder builds, and is tested, on any OS.
#pragma once

#include <functional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace accelstat::mac {

// These are in dyld's shared cache, and not on disk.
inline constexpr char kSystemPath[] = "/usr/lib/libSystem.B.dylib";
inline constexpr char kIoReportPath[] = "/usr/lib/libIOReport.dylib";
inline constexpr char kIoKitPath[] = "/System/Library/Frameworks/IOKit.framework/IOKit";
inline constexpr char kCoreFoundationPath[] =
    "/System/Library/Frameworks/CoreFoundation.framework/CoreFoundation";

// Returns null for a library or a symbol that is missing.
using SymbolFinder = std::function<void*(const char* library, const char* symbol)>;

// The base of a struct of pointers that are needed together, each initialised with Find().
class Symbols {
 public:
  Symbols(SymbolFinder finder, const char* library)
      : finder_(std::move(finder)), library_(library) {}

  // Names the first symbol that is missing. Unless it is OK, none may be used.
  const absl::Status& status() const { return status_; }

 protected:
  struct Address {
    void* address;

    template <typename Pointee>
    operator Pointee*() const {  // NOLINT(google-explicit-constructor): takes the member's type.
      return reinterpret_cast<Pointee*>(address);
    }
  };

  Address Find(const char* symbol) {
    void* const address = finder_(library_, symbol);
    if (address == nullptr) {
      status_.Update(absl::UnimplementedError(absl::StrCat(library_, " has no ", symbol)));
    }
    return {address};
  }

 private:
  SymbolFinder finder_;
  const char* library_;
  absl::Status status_;
};

// The first of their statuses that is not OK.
template <typename... Sets>
absl::Status Missing(const Sets&... sets) {
  absl::Status status;
  (status.Update(sets.status()), ...);
  return status;
}

}  // namespace accelstat::mac
