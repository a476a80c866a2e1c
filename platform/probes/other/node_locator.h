// Finds out which of several cards of one kind a node leads to.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/probes/other/discovery.h"

namespace accelstat::other {

class NodeLocator {
 public:
  explicit NodeLocator(Os& os) : os_(os) {}

  // Returns those of `cards` that a descriptor may lead to, and all of them if nothing tells.
  // `link` is the descriptor's path in /proc, and `node` is its target.
  std::vector<const Accelerator*> Narrow(std::vector<const Accelerator*> cards, const Kind& kind,
                                         const std::string& link, const std::string& node);

  // Call this when the drivers may have numbered their nodes anew.
  void Forget() { nvidia_minors_.clear(); }

 private:
  std::optional<int> NvidiaMinor(const std::string& address);

  Os& os_;
  std::map<std::string, std::optional<int>> nvidia_minors_;  // By PCI address.
};

// Keeps only the minor number of an NVIDIA card's `information`, which also holds the card's UUID.
void RedactNvidiaInformation(std::string_view request, std::string& response);

}  // namespace accelstat::other
