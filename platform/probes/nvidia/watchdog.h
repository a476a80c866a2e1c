// Runs calls that may never return, such as those into a sick driver, on another thread.
#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "util/value_tree.h"

namespace accelstat::nvml {

// Not thread-safe. A call must own whatever it uses, because it can outlive the Watchdog.
class Watchdog {
 public:
  using Response = absl::StatusOr<ValueTree>;
  struct Name {
    std::string subject;
    std::string topic;
    bool operator==(const Name&) const = default;
  };

  explicit Watchdog(std::chrono::milliseconds timeout) : timeout_(timeout) {}
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog() { RetireWorker(); }

  // Returns nothing if the call takes too long. It then keeps its thread.
  std::optional<Response> Run(Name name, std::function<Response()> call);

  // Returns the calls that took too long and have still not returned, oldest first.
  std::vector<Name> Hanging();

  // Returns the response to such a call if it has arrived since. Hanging() drops those responses.
  std::optional<Response> TakeLateResponse(const Name& name);

 private:
  struct Worker;
  struct Late {
    Name name;
    std::future<Response> result;
  };

  void RetireWorker();

  std::chrono::milliseconds timeout_;
  std::shared_ptr<Worker> worker_;
  std::vector<Late> late_;
};

}  // namespace accelstat::nvml
