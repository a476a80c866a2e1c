// Looks up NVML's functions, each on its own: any of them may be missing from a driver.
#pragma once

#include "platform/os/shared_library.h"
#include "platform/probes/nvidia/nvml_api.h"
#include "util/value_tree.h"

namespace accelstat::nvml {

// What a call returned.
struct Result {
  bool ok() const { return code == kSuccess; }

  // The response to a query that failed in this call.
  ValueTree Error() const {
    return ValueTree::Dictionary{{"error", static_cast<uint32_t>(code)}, {"call", function}};
  }

  // Returns `response`, or else the error. Make the call in an earlier statement.
  ValueTree OrError(const ValueTree& response) const { return ok() ? response : Error(); }

  Return code = kSuccess;
  const char* function = "";
};

template <typename Signature>
class Function;

template <typename... Parameters>
class Function<Return(Parameters...)> {
 public:
  Function(const SharedLibrary& library, const char* name)
      : name_(name), address_(reinterpret_cast<Return (*)(Parameters...)>(library.Find(name))) {}

  Result operator()(Parameters... arguments) const {
    return {address_ != nullptr ? address_(arguments...) : kFunctionNotFound, name_};
  }

 private:
  const char* name_;
  Return (*address_)(Parameters...);
};

struct Functions {
  SharedLibrary library;
// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are a name and a parameter list.
#define ACCELSTAT_NVML_MEMBER(name, parameters) Function<Return parameters> name{library, #name};
  ACCELSTAT_NVML_FUNCTIONS(ACCELSTAT_NVML_MEMBER)
#undef ACCELSTAT_NVML_MEMBER
};

}  // namespace accelstat::nvml
