// Reads several remote machines at once, so that a slow one delays no other.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "exporter/feed/receiver.h"
#include "exporter/views/overview.h"

namespace accelstat {

struct NamedFeed {
  std::string name;
  std::unique_ptr<Feed> feed;
};

class Machines {
 public:
  // Starts to read the feeds, which are then in the natural order of their names.
  Machines(std::vector<NamedFeed> feeds, absl::Duration interval);
  Machines(const Machines&) = delete;
  Machines& operator=(const Machines&) = delete;
  ~Machines();

  // Updates states(), and returns each machine's news in the same order.
  std::vector<Receiver::News> Collect();

  const std::vector<MachineState>& states() const { return states_; }

 private:
  std::vector<MachineState> states_;
  std::deque<Receiver> receivers_;
};

}  // namespace accelstat
